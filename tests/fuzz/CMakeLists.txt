find_package(nlohmann_json REQUIRED)

# Every build compiles the targets, so that they cannot rot. Only the asan preset links them.
add_library(fuzz_targets OBJECT codec_targets.cc format_targets.cc target.cc text_targets.cc)
target_include_directories(fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzz_targets PUBLIC spillway::mapreduce spillway_parsers nlohmann_json::nlohmann_json)
spillway_is_cold(fuzz_targets)
if(SPILLWAY_SANITIZE MATCHES fuzzer)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  spillway_enable_lzo(fuzz)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
