# The examples, with what each must print. Configured by itself, this is a project that uses an
# installed Spillway, or with -DSPILLWAY_URL=... one that it fetches.
cmake_minimum_required(VERSION 3.25)
project(SpillwayExamples LANGUAGES C CXX)
enable_testing()

if(SPILLWAY_URL)
  include(FetchContent)
  FetchContent_Declare(Spillway GIT_REPOSITORY ${SPILLWAY_URL} GIT_TAG ${SPILLWAY_REVISION})
  FetchContent_MakeAvailable(Spillway)
elseif(PROJECT_IS_TOP_LEVEL)
  find_package(Spillway REQUIRED)
endif()

function(example source expected)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE spillway::sort)
  set_target_properties(${name} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
  add_test(NAME Example.${name} COMMAND ${name} ${ARGN})
  set_tests_properties(Example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "^${expected}$")
endfunction()

example(sort_pairs.cc "order 999973\norder 999876\nspilled\n")
example(sort_structs.cc "100.06 at 1040\n100.06 at 11047\nspilled\n")
example(query.cc "NULL: 19980\ncustomer 101999: 3996\ncustomer 102999: 3996\n")
example(compact_runs.cc "key 0 = 199996\nkey 1 = 199997\nkey 3 = 199999\n")
example(sort_words.c "Pear\napple\nfig\n" fig apple Pear)

find_library(SPILLWAY_ROCKSDB_LIBRARY rocksdb)
if(SPILLWAY_ROCKSDB_LIBRARY)
  example(rocksdb_load.cc "300000 keys are right, in 4 tables at level 6\n")
  target_link_libraries(rocksdb_load PRIVATE ${SPILLWAY_ROCKSDB_LIBRARY})
else()
  add_test(NAME Example.rocksdb_load
           COMMAND sh -c "echo needs librocksdb-dev; [ -n \"$CI\" ] && exit 1; exit 77")
  set_tests_properties(Example.rocksdb_load PROPERTIES SKIP_RETURN_CODE 77)
endif()

if(TARGET spillway::sort_shared AND NOT SPILLWAY_SANITIZE)
  add_test(NAME Example.python COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/sort_words.py
           $<TARGET_FILE:spillway::sort_shared> fig apple Pear)
  set_tests_properties(Example.python PROPERTIES PASS_REGULAR_EXPRESSION "^Pear\napple\nfig\n$")
endif()

# A plug-in needs only the headers.
add_library(secondary_sort MODULE secondary_sort.cc)
target_compile_features(secondary_sort PRIVATE cxx_std_20)
target_include_directories(secondary_sort PRIVATE
  $<TARGET_PROPERTY:spillway::sort,INTERFACE_INCLUDE_DIRECTORIES>)
set_target_properties(secondary_sort PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
