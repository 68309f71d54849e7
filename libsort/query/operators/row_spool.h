// Rows that are read again and again, in a little memory and a temporary file.
#pragma once

#include <functional>

#include "libsort/base/bytes.h"
#include "libsort/base/pages.h"
#include "libsort/io/file.h"

namespace spillway {

class RowSpool {
 public:
  // Besides its longest row.
  static constexpr std::size_t kMemoryBytes = 1 * kMiB;

  explicit RowSpool(std::string directory) : directory_(std::move(directory)) {}

  void append(std::string_view row);
  void clear() { used_ = file_bytes_ = 0; }

  // In order. Slack follows each.
  template <typename Visit>
  void for_each(Visit visit) {
    const auto visit_all = [&](std::string_view rows) {
      for (std::string_view row; !rows.empty(); rows = {row.end(), rows.end()}) {
        visit(row = {rows.data() + sizeof(Size), load<Size>(rows.data())});
      }
    };
    if (file_bytes_ == 0) return visit_all({block_.data(), used_});
    if (used_ > 0) write_block();
    for (std::uint64_t offset = 0; offset < file_bytes_;) visit_all(read_block(offset));
  }

 private:
  using Size = std::uint32_t;  // Precedes each row, and each block of rows in the file.

  void write_block();
  std::string_view read_block(std::uint64_t& offset);

  const std::string directory_;
  File file_;
  std::uint64_t file_bytes_ = 0;
  Pages block_;  // The rows that follow those in the file, or a block of that while it is read.
  std::size_t used_ = 0;
};

}  // namespace spillway
