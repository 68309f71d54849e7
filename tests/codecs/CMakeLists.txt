spillway_test(codecs_test PORTABLE
  SOURCES support.cc interoperation_test.cc join_test.cc split_test.cc stream_test.cc
  LIBRARIES spillway::codecs_shared)
target_compile_definitions(codecs_test PRIVATE SPILLWAY_HAS_LZO=$<BOOL:${SPILLWAY_LZO}>)
spillway_enable_lzo(codecs_test _shared)
