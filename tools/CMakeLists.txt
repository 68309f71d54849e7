add_library(spillway_cli STATIC
  cli/arguments.cc
  cli/command.cc
  cli/completion.cc
  cli/console.cc
  cli/dispatch.cc
  cli/help.cc
  cli/man_page.cc
  cli/text.cc)
target_include_directories(spillway_cli PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(spillway_cli PRIVATE SPILLWAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(spillway_cli PUBLIC spillway::sort)

add_library(spillway_gen STATIC
  gen/generator.cc
  gen/names.cc
  gen/numbers.cc
  gen/repeats.cc
  gen/sort_benchmark.cc
  gen/tables.cc
  gen/text.cc
  gen/vocabulary.cc
  gen/web.cc)
target_include_directories(spillway_gen PUBLIC ${PROJECT_SOURCE_DIR})

find_package(nlohmann_json REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS sort/*.cc stats/*.cc)
add_library(spillway_commands STATIC ${sources}
  cat.cc conf_options.cc convert.cc diff.cc gen.cc inspect.cc join.cc program.cc read_options.cc sort.cc
  validate.cc)
target_link_libraries(spillway_commands
  PUBLIC spillway_cli spillway_gen spillway_report nlohmann_json::nlohmann_json)
if(SPILLWAY_LZO)
  target_link_libraries(spillway_commands PRIVATE spillway::lzo)
  target_compile_definitions(spillway_commands PRIVATE SPILLWAY_LZO)
endif()

add_library(spillway_spread STATIC interruptions.cc spread.cc)
target_link_libraries(spillway_spread PUBLIC spillway_commands spillway::mapreduce)

# `spillway` sorts, and hands every other command to this program. main.cc says why.
file(GLOB sources CONFIGURE_DEPENDS job/*.cc tune/*.cc)
add_executable(spillway-full ${sources}
  commands.cc conf.cc docs.cc full_main.cc job.cc map.cc plan.cc probe.cc reduce.cc
  serve.cc task_options.cc tune.cc)
target_link_libraries(spillway-full PRIVATE spillway_spread spillway_tune spillway::parsers)
spillway_is_cold(spillway_cli spillway_commands spillway_spread spillway-full)

add_executable(spillway main.cc)
target_link_libraries(spillway PRIVATE spillway_commands)
add_custom_target(programs DEPENDS spillway spillway-full)
if(NOT SPILLWAY_SANITIZE)
  set_target_properties(spillway PROPERTIES SPILLWAY_PREFERS_ARCHIVES ON)
  target_link_options(spillway PRIVATE
    -static-libstdc++ -static-libgcc LINKER:--gc-sections LINKER:--as-needed)
endif()

if(SPILLWAY_PARQUET)
  add_executable(spillway-parquet parquet/main.cc)
  target_link_libraries(spillway-parquet
    PRIVATE spillway_spread spillway::parquet spillway::parsers spillway_deps::arrow_tls)
  target_link_options(spillway-parquet PRIVATE LINKER:--as-needed)
  add_dependencies(programs spillway-parquet)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(TARGET spillway-full POST_BUILD
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:spillway-full>
            -DSHARE=${PROJECT_BINARY_DIR}/share
            -P ${PROJECT_SOURCE_DIR}/cmake/WriteManuals.cmake
    VERBATIM)
endif()

if(NOT SPILLWAY_SANITIZE) # A virtual machine cannot load the sanitizers' run time.
  add_subdirectory(hadoop)
endif()

if(SPILLWAY_INSTALL)
  install(TARGETS spillway spillway-full)
  if(SPILLWAY_PARQUET) # A package could not depend on an Arrow that lies outside the system.
    install(TARGETS spillway-parquet COMPONENT parquet EXCLUDE_FROM_ALL)
  endif()
  install(DIRECTORY profiles DESTINATION ${CMAKE_INSTALL_DATADIR}/spillway)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ TYPE DATA OPTIONAL)
endif()
