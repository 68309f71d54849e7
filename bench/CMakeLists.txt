add_subdirectory(codecs)
if(SPILLWAY_TOOLS) # Its data comes from `spillway gen`.
  add_subdirectory(libsort)
endif()
