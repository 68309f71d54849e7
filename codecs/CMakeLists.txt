add_library(spillway_codecs INTERFACE)
add_library(spillway::codecs ALIAS spillway_codecs)
target_include_directories(spillway_codecs INTERFACE include)
