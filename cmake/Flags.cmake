add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
# These differ by processor, and every processor must give the same bytes.
add_compile_options(-fsigned-char -ffp-contract=off)
if(SPILLWAY_WERROR)
  add_compile_options(-Werror)
endif()
if(SPILLWAY_SANITIZE)
  add_compile_options(-fsanitize=${SPILLWAY_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SPILLWAY_SANITIZE})
  # Relocating a sanitizer's data takes a third of a program's start, and tests start thousands.
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -no-pie")
  add_compile_definitions(SPILLWAY_SANITIZED)
endif()
# The tests share their build with the fuzzer, and would pay for a call at every comparison.
if(SPILLWAY_SANITIZE MATCHES fuzzer AND NOT SPILLWAY_TRACE_COMPARISONS)
  add_compile_options(-fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth)
endif()
if(SPILLWAY_SANITIZE STREQUAL thread)
  add_compile_definitions(SPILLWAY_THREAD_SANITIZER)
endif()

# No record passes through these targets, so optimising them harder would only slow the build.
function(spillway_is_cold)
  set(level -O1)
  if(SPILLWAY_SANITIZE)
    set(level -O0)
  endif()
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE ${level})
  endforeach()
endfunction()
