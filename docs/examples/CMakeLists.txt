# A plug-in needs only the headers.
add_library(secondary_sort MODULE secondary_sort.cc)
target_include_directories(secondary_sort PRIVATE
  $<TARGET_PROPERTY:spillway::sort,INTERFACE_INCLUDE_DIRECTORIES>)
set_target_properties(secondary_sort PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
