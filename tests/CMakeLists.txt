find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(support)
add_custom_target(threaded_tests)

# spillway_test(NAME [THREADED] SOURCES ... LIBRARIES ...). THREADED tests also run under TSan.
function(spillway_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg THREADED "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} test_support GTest::gmock_main)
  # Optimising GoogleTest's macros costs far more time than the tests get back.
  target_compile_options(${name} PRIVATE -O0)
  if(arg_THREADED)
    add_dependencies(threaded_tests ${name})
    gtest_discover_tests(${name} DISCOVERY_TIMEOUT 60 PROPERTIES LABELS threaded)
  else()
    gtest_discover_tests(${name} DISCOVERY_TIMEOUT 60)
  endif()
endfunction()

add_test(NAME Layers COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py)
add_test(NAME DocsQuoteTheExamples COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/quotes_test.py)

add_subdirectory(codecs)
add_subdirectory(libsort)
if(SPILLWAY_MAPREDUCE)
  add_subdirectory(faults)
  add_subdirectory(fuzz)
endif()
if(SPILLWAY_TOOLS)
  add_subdirectory(tools)
endif()
