find_package(nlohmann_json REQUIRED)

spillway_test(cli_test SOURCES cli_test.cc gen_test.cc LIBRARIES spillway_cli)
add_dependencies(cli_test programs)

spillway_test(files_test SOURCES files_test.cc LIBRARIES spillway::codecs)
spillway_enable_lzo(files_test)
add_dependencies(files_test programs)

spillway_test(sort_test
  SOURCES binder_test.cc compression_test.cc formats_test.cc gnu_test.cc harsh_test.cc
          in_place_test.cc input_test.cc lost_rows_test.cc output_test.cc packed_test.cc
          results_test.cc resume_test.cc shard_test.cc sort_test.cc table_header_test.cc
          table_test.cc
  LIBRARIES spillway::sort nlohmann_json::nlohmann_json)
spillway_enable_lzo(sort_test)
add_dependencies(sort_test programs)
add_test(NAME ResultsMatchTheirModel
  COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/model_test.py $<TARGET_FILE:spillway>)
add_test(NAME ManualIsTrue
  COMMAND python3 ${PROJECT_SOURCE_DIR}/tests/manual_test.py $<TARGET_FILE_DIR:spillway>)

spillway_test(task_commands_test
  SOURCES tasks/conf_test.cc tasks/job_files_test.cc tasks/job_keys_test.cc tasks/job_test.cc
          tasks/map_test.cc tasks/oracle_test.cc tasks/reduce_test.cc tasks/slurm_test.cc
          tasks/spread_test.cc
  LIBRARIES nlohmann_json::nlohmann_json)
add_dependencies(task_commands_test programs secondary_sort)
target_compile_definitions(task_commands_test PRIVATE $<$<BOOL:${SPILLWAY_LZO}>:SPILLWAY_LZO>
  SPILLWAY_SPREAD_DIFFERENTIAL="${PROJECT_SOURCE_DIR}/tests/python/spread_differential.py")
set(cases 150)
if(SPILLWAY_SANITIZE)
  set(cases 25)
endif()
add_test(NAME SpreadSortsMatchOneMachine
  COMMAND python3 ${PROJECT_SOURCE_DIR}/tests/python/spread_differential.py $<TARGET_FILE:spillway>
          --cases ${cases})

if(NOT SPILLWAY_SANITIZE)
  target_sources(task_commands_test PRIVATE tasks/collector_test.cc)
endif()

spillway_test(tune_test
  SOURCES tune/machine_test.cc tune/plan_test.cc tune/search_test.cc tune/tune_test.cc
          tune/verdict_test.cc
  LIBRARIES spillway_tune nlohmann_json::nlohmann_json)
add_dependencies(tune_test programs)
