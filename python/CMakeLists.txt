# pip builds this through pyproject.toml. Otherwise the package is put together in the build
# directory's python/, for the tests and the benchmarks.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(spillway_python NB_SUPPRESS_WARNINGS batches.cc files.cc module.cc pairs.cc)
target_include_directories(spillway_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(spillway_python PRIVATE spillway::parsers)
target_link_options(spillway_python PRIVATE LINKER:--exclude-libs,ALL)
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(spillway_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/spillway)

if(SKBUILD)
  install(TARGETS spillway_python LIBRARY DESTINATION spillway)
else()
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} spillway/*.py)
  foreach(module IN LISTS modules)
    configure_file(${module} ${module} COPYONLY)
  endforeach()
endif()
