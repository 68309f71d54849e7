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
target_link_libraries(spillway_cli PUBLIC spillway::sort)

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
file(GLOB sources CONFIGURE_DEPENDS *.cc job/*.cc sort/*.cc stats/*.cc tune/*.cc)
list(FILTER sources EXCLUDE REGEX "/(commands|docs|main|full_main)\\.cc$")
add_library(spillway_commands STATIC ${sources})
target_link_libraries(spillway_commands
  PUBLIC spillway_cli spillway_gen spillway_tune nlohmann_json::nlohmann_json)
spillway_is_cold(spillway_cli spillway_commands)

# `spillway` sorts, and hands every other command to this program. main.cc says why.
add_executable(spillway-full full_main.cc commands.cc docs.cc)
target_link_libraries(spillway-full PRIVATE spillway_commands)

add_executable(spillway main.cc)
target_link_libraries(spillway PRIVATE spillway_commands)
add_dependencies(spillway spillway-full)
if(NOT SPILLWAY_UNITY AND NOT SPILLWAY_SANITIZE)
  set_target_properties(spillway PROPERTIES SPILLWAY_PREFERS_ARCHIVES ON)
  target_link_options(spillway PRIVATE
    -static-libstdc++ -static-libgcc LINKER:--gc-sections LINKER:--as-needed)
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
  install(DIRECTORY profiles DESTINATION ${CMAKE_INSTALL_DATADIR}/spillway)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ TYPE DATA OPTIONAL)
endif()
