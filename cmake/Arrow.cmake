# Defines spillway_deps::arrow, for Arrow's libparquet. pip builds against the one that pyarrow uses.
set(SPILLWAY_ARROW_ROOT "" CACHE PATH "Where Arrow is installed, if not in a system directory")
set(roots ${SPILLWAY_ARROW_ROOT})
if(SKBUILD)
  # A wheel has the library within the package, and conda has it in the environment.
  execute_process(OUTPUT_VARIABLE roots OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND ${Python_EXECUTABLE} -c
                  "import pyarrow, sys; print(pyarrow.__path__[0], sys.prefix, sep=';')")
endif()
find_path(SPILLWAY_ARROW_INCLUDE_DIR parquet/bloom_filter_writer.h HINTS ${roots} PATH_SUFFIXES include)
find_library(SPILLWAY_PARQUET_LIBRARY NAMES libparquet.so.2500 parquet NAMES_PER_DIR
             HINTS ${roots} PATH_SUFFIXES lib)
if(NOT SPILLWAY_ARROW_INCLUDE_DIR OR NOT SPILLWAY_PARQUET_LIBRARY)
  message(FATAL_ERROR "Arrow's libparquet 25 was not found: run ./dev parquet, or set SPILLWAY_ARROW_ROOT")
endif()
cmake_path(GET SPILLWAY_PARQUET_LIBRARY PARENT_PATH directory)
cmake_path(GET SPILLWAY_PARQUET_LIBRARY EXTENSION extension)

add_library(spillway_deps::arrow INTERFACE IMPORTED GLOBAL)
target_include_directories(spillway_deps::arrow INTERFACE ${SPILLWAY_ARROW_INCLUDE_DIR})
target_link_libraries(spillway_deps::arrow INTERFACE -l:libparquet${extension} -l:libarrow${extension})
# A conda environment also has the newer C++ library and codecs that its Arrow needs.
target_link_options(spillway_deps::arrow INTERFACE -L${directory})
if(NOT SKBUILD)
  target_link_options(spillway_deps::arrow INTERFACE LINKER:-rpath,${directory})
endif()

# It has a newer OpenSSL too. A program that also shuffles over HTTP must load that one, and first.
add_library(spillway_deps::arrow_tls INTERFACE IMPORTED GLOBAL)
file(GLOB libraries ${directory}/libssl.so.3 ${directory}/libcrypto.so.3)
target_link_options(spillway_deps::arrow_tls INTERFACE
  LINKER:--push-state,--no-as-needed ${libraries} LINKER:--pop-state)
