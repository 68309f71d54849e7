option(SPILLWAY_LZO "Build the lzo and lzop codecs; liblzo2 puts the program under the GPL" ON)

spillway_find_library(bz2 bzlib.h libbz2-dev)
spillway_find_library(deflate libdeflate.h libdeflate-dev)
spillway_find_library(lz4 lz4.h liblz4-dev)
spillway_find_library(snappy snappy.h libsnappy-dev)
spillway_find_library(zstd zstd.h libzstd-dev)

file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
add_library(spillway_codecs STATIC ${sources})
add_library(spillway::codecs ALIAS spillway_codecs)
target_include_directories(spillway_codecs PUBLIC include)
target_compile_features(spillway_codecs PUBLIC cxx_std_20)
target_link_libraries(spillway_codecs PRIVATE
  deps::bz2 deps::deflate deps::lz4 deps::snappy deps::zstd)

if(SPILLWAY_LZO)
  spillway_find_library(lzo2 lzo/lzo1x.h liblzo2-dev)
  target_link_libraries(spillway_codecs PRIVATE deps::lzo2)
  target_compile_definitions(spillway_codecs PRIVATE SPILLWAY_LZO)
endif()
