# Defines the shared libraries spillway::codecs, spillway::lzo, spillway::sort, spillway::parsers
# and spillway::mapreduce, and the archives of the same names with _static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/SpillwayTargets.cmake)

foreach(_spillway_component IN LISTS Spillway_FIND_COMPONENTS)
  if(Spillway_FIND_REQUIRED_${_spillway_component} AND NOT TARGET spillway::${_spillway_component})
    set(Spillway_FOUND FALSE)
    set(Spillway_NOT_FOUND_MESSAGE "This Spillway has no library '${_spillway_component}'")
  endif()
endforeach()
