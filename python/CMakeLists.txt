# pip builds this through pyproject.toml. Otherwise the package is put together in the build
# directory's python/, for the tests and the benchmarks.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(spillway_python NB_SUPPRESS_WARNINGS batches.cc files.cc module.cc pairs.cc)
target_link_libraries(spillway_python PRIVATE spillway::parsers)
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(spillway_python PROPERTIES OUTPUT_NAME _native)
set(extensions spillway_python)

if(SPILLWAY_PARQUET)
  nanobind_add_module(spillway_python_parquet NB_SUPPRESS_WARNINGS parquet.cc)
  target_link_libraries(spillway_python_parquet PRIVATE spillway::parquet)
  set_target_properties(spillway_python_parquet PROPERTIES OUTPUT_NAME _parquet)
  add_dependencies(spillway_python spillway_python_parquet)
  list(APPEND extensions spillway_python_parquet)
endif()

foreach(extension IN LISTS extensions)
  target_include_directories(${extension} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_options(${extension} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${extension} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/spillway)
endforeach()

if(SKBUILD)
  install(TARGETS ${extensions} LIBRARY DESTINATION spillway)
else()
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} spillway/*.py)
  foreach(module IN LISTS modules)
    configure_file(${module} ${module} COPYONLY)
  endforeach()
endif()
