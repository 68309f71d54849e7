find_package(nlohmann_json REQUIRED)

spillway_test(cli_test SOURCES cli_test.cc gen_test.cc LIBRARIES spillway_cli)
add_dependencies(cli_test spillway)

spillway_test(files_test SOURCES files_test.cc LIBRARIES spillway::codecs)
add_dependencies(files_test spillway)

spillway_test(sort_test
  SOURCES gnu_test.cc harsh_test.cc input_test.cc output_test.cc resume_test.cc sort_test.cc
          table_test.cc
  LIBRARIES spillway::sort nlohmann_json::nlohmann_json)
add_dependencies(sort_test spillway)

spillway_test(task_commands_test
  SOURCES tasks/conf_test.cc tasks/job_files_test.cc tasks/job_keys_test.cc tasks/job_test.cc
          tasks/map_test.cc tasks/oracle_test.cc tasks/reduce_test.cc tasks/slurm_test.cc
  LIBRARIES nlohmann_json::nlohmann_json)
add_dependencies(task_commands_test spillway secondary_sort)

if(NOT SPILLWAY_SANITIZE)
  target_sources(task_commands_test PRIVATE tasks/collector_test.cc)
endif()

spillway_test(tune_test SOURCES tune/plan_test.cc tune/tune_test.cc tune/verdict_test.cc
              LIBRARIES spillway_tune nlohmann_json::nlohmann_json)
add_dependencies(tune_test spillway)
