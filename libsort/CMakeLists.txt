spillway_find_library(md md5.h libmd-dev)
spillway_find_library(uring liburing.h liburing-dev)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  api/*.cc base/*.cc buffer/*.cc hadoop/*.cc io/*.cc keys/*.cc merge/*.cc records/*.cc sort/*.cc
  spill/*.cc stored/*.cc)
spillway_library(sort ABOVE codecs SOURCES ${sources} DEPENDENCIES deflate md uring xxhash)
set_source_files_properties(api/c/boundary.cc PROPERTIES
  COMPILE_DEFINITIONS SPILLWAY_VERSION="${PROJECT_VERSION}")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(spill/checksum_avx2.cc PROPERTIES COMPILE_OPTIONS -mavx2)
endif()
set_source_files_properties(spill/checksum_avx2.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(NOT SPILLWAY_MAPREDUCE)
  return()
endif()

spillway_find_library(archive archive.h libarchive-dev)
spillway_find_library(cpp-httplib httplib.h libcpp-httplib-dev)
spillway_find_library(crypto openssl/hmac.h libssl-dev)
spillway_find_library(pugixml pugixml.hpp libpugixml-dev)
# The layout of its classes depends on the macros that it was built with.
find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED cpp-httplib)
target_compile_options(spillway_deps::cpp-httplib INTERFACE ${httplib_CFLAGS_OTHER})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS job/*.cc task/*.cc)
spillway_library(mapreduce ABOVE sort EMBEDS_INTERNALS
  SOURCES ${sources} DEPENDENCIES archive cpp-httplib crypto pugixml)

if(SPILLWAY_TOOLS) # This layer has no public header.
  find_package(nlohmann_json REQUIRED)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS tune/*.cc)
  add_library(spillway_tune STATIC ${sources})
  target_include_directories(spillway_tune PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(spillway_tune PUBLIC spillway::mapreduce PRIVATE nlohmann_json::nlohmann_json)
  spillway_is_cold(spillway_tune)
endif()
