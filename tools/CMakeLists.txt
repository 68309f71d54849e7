add_library(spillway_cli STATIC
  cli/arguments.cc
  cli/command.cc
  cli/completion.cc
  cli/console.cc
  cli/dispatch.cc
  cli/help.cc
  cli/man_page.cc
  cli/text.cc
  cli/values.cc)
target_include_directories(spillway_cli PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(spillway_cli PRIVATE SPILLWAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(spillway_cli PUBLIC spillway::codecs)

add_library(spillway_gen STATIC
  gen/generator.cc
  gen/names.cc
  gen/numbers.cc
  gen/sort_benchmark.cc
  gen/tables.cc
  gen/text.cc
  gen/vocabulary.cc
  gen/web.cc)
target_include_directories(spillway_gen PUBLIC ${PROJECT_SOURCE_DIR})

find_package(nlohmann_json REQUIRED)
add_executable(spillway
  cat.cc
  commands.cc
  convert.cc
  docs.cc
  gen.cc
  inspect.cc
  main.cc
  read_options.cc
  sort.cc
  sort/arguments.cc
  sort/progress_line.cc
  sort/record_options.cc
  sort/stats_file.cc
  sort/stats_json.cc
  validate.cc)
target_link_libraries(spillway
  PRIVATE spillway_cli spillway_gen spillway::sort nlohmann_json::nlohmann_json)
if(NOT SPILLWAY_SANITIZE)
  # Loading and relocating the shared C++ runtime takes longer than sorting a small file.
  target_link_options(spillway PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
endif()
install(TARGETS spillway)

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(TARGET spillway POST_BUILD
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:spillway> -DSHARE=${PROJECT_BINARY_DIR}/share
            -P ${PROJECT_SOURCE_DIR}/cmake/WriteManuals.cmake
    VERBATIM)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ TYPE DATA)
endif()
