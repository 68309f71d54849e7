find_package(benchmark REQUIRED)

add_executable(codecs_bench codecs_bench.cc)
target_link_libraries(codecs_bench
  PRIVATE spillway::codecs benchmark::benchmark deps::bz2 deps::deflate deps::lz4 deps::zstd)
