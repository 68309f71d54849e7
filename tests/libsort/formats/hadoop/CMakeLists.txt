spillway_test(hadoop_test PORTABLE
  SOURCES formats_test.cc oracle_test.cc ../../../codecs/support.cc
  LIBRARIES spillway::sort)
target_compile_definitions(hadoop_test PRIVATE SPILLWAY_HAS_LZO=$<BOOL:${SPILLWAY_LZO}>)
spillway_enable_lzo(hadoop_test)
