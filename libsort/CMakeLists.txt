spillway_find_library(md md5.h libmd-dev)
spillway_find_library(uring liburing.h liburing-dev)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  api/*.cc base/*.cc engine/*.cc formats/*.cc io/*.cc keys/*.cc query/*.cc records/*.cc stored/*.cc)
spillway_library(sort ABOVE codecs SOURCES ${sources} DEPENDENCIES deflate md uring xxhash)
set_source_files_properties(api/c/boundary.cc PROPERTIES
  COMPILE_DEFINITIONS SPILLWAY_VERSION="${PROJECT_VERSION}")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(engine/spill/checksum_avx2.cc PROPERTIES COMPILE_OPTIONS -mavx2)
endif()
set_source_files_properties(engine/spill/checksum_avx2.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(SPILLWAY_PARSERS)
  spillway_find_library(re2 re2/re2.h libre2-dev)
  spillway_find_library(simdjson simdjson.h libsimdjson-dev)
  file(GLOB sources CONFIGURE_DEPENDS parsers/*.cc)
  spillway_library(parsers ABOVE sort EMBEDS_INTERNALS SOURCES ${sources} DEPENDENCIES re2 simdjson)
endif()

if(SPILLWAY_PARQUET)
  include(${PROJECT_SOURCE_DIR}/cmake/Arrow.cmake)
  find_package(nlohmann_json REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS parquet/*.cc)
  add_library(spillway_parquet STATIC ${sources})
  add_library(spillway::parquet ALIAS spillway_parquet)
  set_target_properties(spillway_parquet PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(spillway_parquet PRIVATE -fno-semantic-interposition)
  if(SPILLWAY_SANITIZE) # Optimising it would take longer than its tests do.
    target_compile_options(spillway_parquet PRIVATE -O0)
  endif()
  target_include_directories(spillway_parquet PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(spillway_parquet
    PUBLIC spillway::sort PRIVATE spillway_deps::arrow spillway_deps::xxhash nlohmann_json::nlohmann_json)
endif()

if(NOT SPILLWAY_MAPREDUCE)
  return()
endif()

spillway_find_library(archive archive.h libarchive-dev)
spillway_find_library(crypto openssl/hmac.h libssl-dev)
spillway_find_library(microhttpd microhttpd.h libmicrohttpd-dev)
spillway_find_library(pugixml pugixml.hpp libpugixml-dev)
set(dependencies archive crypto microhttpd pugixml)
# Debian compiles cpp-httplib, whose classes then depend on the macros that it was built with.
# Elsewhere it is only a header.
find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib QUIET cpp-httplib)
if(httplib_LIBRARIES)
  spillway_find_library(cpp-httplib httplib.h libcpp-httplib-dev)
  target_compile_options(spillway_deps::cpp-httplib INTERFACE ${httplib_CFLAGS_OTHER})
  list(APPEND dependencies cpp-httplib)
endif()

# A target of its own, so that a program which only sorts can read --conf and needs no HTTP.
file(GLOB conf_sources CONFIGURE_DEPENDS mapreduce/task/conf/*.cc)
add_library(spillway_conf STATIC ${conf_sources})
set_target_properties(spillway_conf PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(spillway_conf PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(spillway_conf PUBLIC spillway::sort PRIVATE spillway_deps::pugixml)
spillway_is_cold(spillway_conf)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS mapreduce/*.cc)
list(REMOVE_ITEM sources ${conf_sources})
spillway_library(mapreduce ABOVE sort EMBEDS_INTERNALS PART spillway_conf
  SOURCES ${sources} DEPENDENCIES ${dependencies})

if(SPILLWAY_TOOLS) # This layer has no public header. Its report on one run serves every command.
  find_package(nlohmann_json REQUIRED)
  set(report_sources tune/report/bottleneck.cc tune/report/markup.cc tune/report/run_page.cc
      tune/report/trace.cc tune/json.cc tune/verdict.cc tune/wording.cc tune/workload.cc)
  add_library(spillway_report STATIC ${report_sources})
  target_link_libraries(spillway_report PUBLIC spillway_conf PRIVATE nlohmann_json::nlohmann_json)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tune/*.cc)
  list(REMOVE_ITEM sources ${report_sources})
  add_library(spillway_tune STATIC ${sources})
  target_link_libraries(spillway_tune
    PUBLIC spillway_report spillway::mapreduce PRIVATE nlohmann_json::nlohmann_json)
  spillway_is_cold(spillway_report spillway_tune)
endif()
