# Each library is compiled once, position-independent, and linked as an archive and as a shared library.
include(GNUInstallDirs)

# The linker script `map` lists the API, and hides all else.
function(spillway_export_only target map)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/${map})
  target_link_options(${target} PRIVATE LINKER:--version-script=${path},--gc-sections,--as-needed)
  if(NOT SPILLWAY_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${path})
endfunction()

# spillway_library(NAME SOURCES ... DEPENDENCIES ... [ABOVE NAME] [EMBEDS_INTERNALS] [PART TARGET])
#
# Defines spillway::NAME, the archive, and spillway::NAME_shared. DEPENDENCIES are those of
# spillway_find_library. With EMBEDS_INTERNALS the shared library gets a hidden copy of what it needs
# from the one that it is ABOVE, which exports only its API. Both libraries include the objects of PART.
function(spillway_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg EMBEDS_INTERNALS "ABOVE;PART" "SOURCES;DEPENDENCIES")
  set(archive spillway_${name})
  add_library(${archive} STATIC ${arg_SOURCES})
  add_library(spillway::${name} ALIAS ${archive})
  add_library(spillway::${name}_static ALIAS ${archive})
  set_target_properties(${archive} PROPERTIES
    POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON EXPORT_NAME ${name}_static
    SPILLWAY_DEPENDENCIES "${arg_DEPENDENCIES}")
  target_compile_options(${archive} PRIVATE -fno-semantic-interposition -ffunction-sections)
  target_include_directories(${archive} PRIVATE ${PROJECT_SOURCE_DIR})
  set(targets ${archive})
  if(arg_ABOVE)
    target_link_libraries(${archive} PUBLIC spillway_${arg_ABOVE})
  endif()

  if(SPILLWAY_SHARED)
    set(shared ${archive}_shared)
    list(APPEND targets ${shared})
    add_library(${shared} SHARED $<TARGET_OBJECTS:${archive}>)
    add_library(spillway::${name}_shared ALIAS ${shared})
    set_target_properties(${shared} PROPERTIES
      OUTPUT_NAME ${archive} EXPORT_NAME ${name} LINKER_LANGUAGE CXX INSTALL_RPATH $ORIGIN
      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
      VERSION ${PROJECT_VERSION} SOVERSION ${SPILLWAY_ABI_VERSION})
    spillway_export_only(${shared} ${name}.map)
    if(arg_ABOVE)
      target_link_libraries(${shared} PUBLIC spillway_${arg_ABOVE}_shared)
    endif()
    if(arg_EMBEDS_INTERNALS)
      target_sources(${shared} PRIVATE $<TARGET_OBJECTS:spillway_${arg_ABOVE}>)
      get_target_property(inherited spillway_${arg_ABOVE} SPILLWAY_DEPENDENCIES)
      list(TRANSFORM inherited PREPEND spillway_deps::)
      target_link_libraries(${shared} PRIVATE ${inherited})
    endif()
  endif()

  foreach(target IN LISTS targets)
    target_include_directories(${target} PUBLIC
      $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
    if(arg_PART)
      target_sources(${target} PRIVATE $<TARGET_OBJECTS:${arg_PART}>)
    endif()
    target_compile_features(${target} PUBLIC cxx_std_20)
    target_link_libraries(${target} PRIVATE Threads::Threads)
    foreach(dependency IN LISTS arg_DEPENDENCIES)
      target_link_libraries(${target} PRIVATE
        $<BUILD_INTERFACE:spillway_deps::${dependency}> $<INSTALL_INTERFACE:-l${dependency}>)
    endforeach()
  endforeach()
  if(SPILLWAY_INSTALL)
    install(TARGETS ${targets} EXPORT Spillway INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
endfunction()

# spillway_enable_lzo(TARGET [_shared]) gives a test or benchmark the LZO codecs, if the build has them.
function(spillway_enable_lzo target)
  if(SPILLWAY_LZO)
    target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests/support/enable_lzo.cc)
    target_link_libraries(${target} PRIVATE spillway::lzo${ARGV1})
  endif()
endfunction()
