#include "tools/cli/console.h"

#include <unistd.h>

#include <cstdio>

#include "libsort/base/errors.h"
#include "libsort/io/io.h"

namespace spillway::cli {

void write_all(int descriptor, std::string_view name, std::string_view bytes) {
  const File file = File::borrow(descriptor, std::string(name));
  write_fully(plain_queue(), file, bytes, kStreamOffset);
  if (!bytes.empty()) file.flush();
}

void print(std::string_view text) { write_all(STDOUT_FILENO, "standard output", text); }

void report(std::string_view program, std::string_view message) noexcept {
  std::fprintf(stderr, "%.*s: %.*s\n", static_cast<int>(program.size()), program.data(),
               static_cast<int>(message.size()), message.data());
}

}  // namespace spillway::cli
