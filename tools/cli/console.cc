#include "tools/cli/console.h"

#include <spillway/error.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "tools/cli/text.h"

namespace spillway::cli {

void write_all(int descriptor, std::string_view name, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (const int cause = errno; cause != EINTR) {
      throw Error(cause == ENOSPC || cause == EDQUOT ? ErrorCode::no_space : ErrorCode::io,
                  concat({"cannot write ", name, ": ", std::generic_category().message(cause)}));
    }
  }
}

void print(std::string_view text) { write_all(STDOUT_FILENO, "standard output", text); }

void report(std::string_view program, std::string_view message) noexcept {
  std::fprintf(stderr, "%.*s: %.*s\n", static_cast<int>(program.size()), program.data(),
               static_cast<int>(message.size()), message.data());
}

}  // namespace spillway::cli
