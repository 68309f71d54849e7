spillway_test(parts_test PORTABLE
  SOURCES base/base_test.cc engine/buffer/batch_sorter_test.cc engine/buffer/item_sort_test.cc
          engine/buffer/packed_sorter_test.cc records/packing_test.cc
          engine/buffer/ring_test.cc keys/cell_types_test.cc keys/collation_test.cc
          keys/fields_test.cc keys/keys_test.cc records/row_index_test.cc
          engine/merge/merge_policy_test.cc engine/spill/manifest_test.cc engine/spill/run_test.cc
          io/commit_record_test.cc io/device_test.cc engine/spill/store_policy_test.cc
  LIBRARIES spillway::sort)
spillway_test(engine_test THREADED PORTABLE
  SOURCES base/chain_meter_test.cc engine/buffer/seen_records_test.cc
          engine/buffer/threshold_test.cc engine/merge/sliced_merge_test.cc
          query/sort_files_test.cc query/tables_test.cc engine/spill/store_test.cc
  LIBRARIES spillway::sort)
# The hot loops are compiled twice. This runs the copies that a processor without AVX2 would.
add_test(NAME Baseline.Parts
  COMMAND parts_test --gtest_filter=RadixSort.*:IntegerSort.*:Pack*:BatchSorter.*:Fields.*:KeyTypes.*:RowIndex.*)
add_test(NAME Baseline.Engine COMMAND engine_test --gtest_filter=SortFiles.NearlySorted*)
set_tests_properties(Baseline.Parts Baseline.Engine PROPERTIES
  ENVIRONMENT SPILLWAY_INSTRUCTIONS=baseline FAIL_REGULAR_EXPRESSION " 0 tests")
# Tests of the public headers link the shared libraries, which shows that those export enough.
spillway_test(api_test THREADED PORTABLE
  SOURCES keys/key_builder_test.cc engine/merge/planner_test.cc api/arrow_test.cc api/c_test.cc
          api/host_test.cc api/parts_test.cc api/reader_test.cc api/sorter_test.cc
          api/struct_sorter_test.cc
  LIBRARIES spillway::sort_shared)
if(SPILLWAY_PARSERS)
  target_sources(api_test PRIVATE api/files_test.cc)
  target_link_libraries(api_test PRIVATE spillway::parsers_shared)
endif()
add_subdirectory(formats/hadoop)
if(SPILLWAY_MAPREDUCE)
  spillway_test(task_test THREADED SOURCES mapreduce/task/task_test.cc LIBRARIES spillway::mapreduce_shared)
  spillway_test(shuffle_test THREADED
    SOURCES mapreduce/task/shuffle_test.cc
    LIBRARIES spillway::mapreduce)
endif()
if(SPILLWAY_TOOLS)
  spillway_test(job_test THREADED
    SOURCES mapreduce/job/run_job_test.cc mapreduce/job/scheduler_test.cc
    LIBRARIES spillway::mapreduce)
  add_dependencies(job_test programs)
endif()
