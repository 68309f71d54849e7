find_package(benchmark REQUIRED)

add_executable(engine_bench engine_bench.cc)
target_link_libraries(engine_bench PRIVATE spillway::sort spillway_gen benchmark::benchmark_main)

add_executable(sorter_bench sorter_bench.cc)
target_link_libraries(sorter_bench PRIVATE spillway::sort benchmark::benchmark_main)

add_executable(sorter_duel sorter_duel.cc)
target_link_libraries(sorter_duel PRIVATE spillway::sort)
target_include_directories(sorter_duel PRIVATE ${PROJECT_SOURCE_DIR})

if(SPILLWAY_MAPREDUCE)
  add_executable(scheduler_study scheduler_study.cc)
  target_link_libraries(scheduler_study PRIVATE spillway::mapreduce)
  target_include_directories(scheduler_study PRIVATE ${PROJECT_SOURCE_DIR})
endif()

find_library(SPILLWAY_ROCKSDB_LIBRARY rocksdb)
if(SPILLWAY_ROCKSDB_LIBRARY)
  add_executable(rocksdb_duel rocksdb_duel.cc)
  target_link_libraries(rocksdb_duel PRIVATE spillway::sort ${SPILLWAY_ROCKSDB_LIBRARY})
  target_include_directories(rocksdb_duel PRIVATE ${PROJECT_SOURCE_DIR})
endif()

find_library(SPILLWAY_STXXL_LIBRARY stxxl)
if(SPILLWAY_STXXL_LIBRARY)
  find_package(OpenMP QUIET COMPONENTS CXX)
endif()
if(OpenMP_CXX_FOUND)
  add_executable(stxxl_duel stxxl_duel.cc)
  target_link_libraries(stxxl_duel PRIVATE ${SPILLWAY_STXXL_LIBRARY} OpenMP::OpenMP_CXX)
  target_include_directories(stxxl_duel PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(stxxl_duel PROPERTIES CXX_STANDARD 14) # Its headers know no later one.
endif()
