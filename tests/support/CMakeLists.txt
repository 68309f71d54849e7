add_library(test_support STATIC shell.cc)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(test_support PRIVATE
  SPILLWAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  SPILLWAY_PROGRAM_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
target_link_libraries(test_support PUBLIC GTest::gmock)

add_library(late_workers MODULE late_workers.cc)
target_link_libraries(late_workers PRIVATE ${CMAKE_DL_LIBS})
