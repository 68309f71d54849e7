spillway_test(parts_test
  SOURCES base/base_test.cc buffer/batch_sorter_test.cc buffer/ring_test.cc
          buffer/seen_records_test.cc keys/fields_test.cc keys/keys_test.cc
          merge/merge_policy_test.cc spill/manifest_test.cc spill/run_test.cc
          spill/store_policy_test.cc
  LIBRARIES spillway::sort)
spillway_test(engine_test THREADED
  SOURCES buffer/threshold_test.cc io/mapped_output_test.cc sort/sort_files_test.cc
          spill/store_test.cc
  LIBRARIES spillway::sort)
# Tests of the public headers link the shared libraries, which shows that those export enough.
spillway_test(api_test THREADED
  SOURCES keys/key_builder_test.cc merge/planner_test.cc api/c_test.cc api/host_test.cc
          api/parts_test.cc api/sorter_test.cc
  LIBRARIES spillway::sort_shared)
add_subdirectory(hadoop)
if(SPILLWAY_MAPREDUCE)
  spillway_test(task_test THREADED SOURCES task/task_test.cc LIBRARIES spillway::mapreduce_shared)
  spillway_test(shuffle_test THREADED
    SOURCES task/shuffle_test.cc
    LIBRARIES spillway::mapreduce spillway_deps::cpp-httplib)
endif()
if(SPILLWAY_TOOLS)
  spillway_test(job_test THREADED
    SOURCES job/run_job_test.cc job/scheduler_test.cc
    LIBRARIES spillway::mapreduce)
  add_dependencies(job_test spillway)
endif()
