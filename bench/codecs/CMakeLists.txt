find_package(benchmark REQUIRED)

add_executable(codecs_bench codecs_bench.cc)
target_link_libraries(codecs_bench
  PRIVATE spillway::codecs benchmark::benchmark spillway_deps::bz2 spillway_deps::deflate
          spillway_deps::lz4 spillway_deps::zstd)
spillway_enable_lzo(codecs_bench)
