find_package(Threads REQUIRED)

# Defines the target spillway_deps::NAME. It is the shared library, except in a program that has the
# property SPILLWAY_PREFERS_ARCHIVES: loading a dozen of those takes longer than sorting a small file.
function(spillway_find_library name header debian_package)
  find_path(SPILLWAY_${name}_INCLUDE_DIR ${header})
  find_library(SPILLWAY_${name}_LIBRARY ${name})
  find_library(SPILLWAY_${name}_ARCHIVE NAMES lib${name}.a ${name})
  if(NOT SPILLWAY_${name}_INCLUDE_DIR OR NOT SPILLWAY_${name}_LIBRARY)
    message(FATAL_ERROR "lib${name} was not found: install ${debian_package}, or run ./dev build")
  endif()
  set(prefers_archives $<BOOL:$<TARGET_PROPERTY:SPILLWAY_PREFERS_ARCHIVES>>)
  add_library(spillway_deps::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(spillway_deps::${name} INTERFACE ${SPILLWAY_${name}_INCLUDE_DIR})
  target_link_libraries(spillway_deps::${name} INTERFACE
    $<IF:${prefers_archives},${SPILLWAY_${name}_ARCHIVE},${SPILLWAY_${name}_LIBRARY}>)
endfunction()
