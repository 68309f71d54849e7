// What becomes of the result of a system call that has no handling of its own. Calls that cannot
// fail with valid arguments, such as sigfillset() or getrlimit(), need none of these.
#pragma once

#include <cerrno>

#include "libsort/base/errors.h"

namespace spillway {

// For a call that returns a negative number and sets errno. Throws Error that begins with `action`.
template <typename Result>
Result check_call(Result result, const char* action) {
  if (result < 0) throw system_failure(action, errno);
  return result;
}

// The same for a wait in a loop, which a signal may end early.
inline void check_wait(int result, const char* action) {
  if (result < 0 && errno != EINTR) throw system_failure(action, errno);
}

// The call is advice to the kernel. If it fails, the result is the same but may come later.
inline void hint(int /*result*/) noexcept {}

// The call releases something that no result depends on, often while another error is on its way.
inline void clean_up(int /*result*/) noexcept {}

}  // namespace spillway
