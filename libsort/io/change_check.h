// Notices a file that is cut short or rewritten while it is being read.
//
// A file may grow, as a log does, since what was read is then still its start. Its status cannot
// tell that from a longer file written in its place, so its last bytes are remembered as well.
#pragma once

#include <array>
#include <string_view>

#include "libsort/io/file.h"

namespace spillway {

class ChangeCheck {
 public:
  // Borrows `file`, and notes how it is now.
  explicit ChangeCheck(const File& file);

  // 0 for a stream, and for a file that does not tell its size, as under /proc. Those always pass.
  [[nodiscard]] std::uint64_t size_bytes() const { return size_bytes_; }

  // Call it after the last read. Throws Error (io).
  void verify() const;

 private:
  using Tail = std::array<char, 256>;

  [[nodiscard]] Tail read_tail() const;
  [[nodiscard]] bool was_rewritten(const struct stat& status) const;

  const File& file_;
  std::uint64_t size_bytes_ = 0;
  timespec modified_{};
  Tail tail_{};
};

}  // namespace spillway
