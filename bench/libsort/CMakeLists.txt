find_package(benchmark REQUIRED)

add_executable(engine_bench engine_bench.cc)
target_link_libraries(engine_bench PRIVATE spillway::sort spillway_gen benchmark::benchmark_main)
