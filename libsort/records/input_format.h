// All that a reader has to know to cut an input into records.
#pragma once

#include <functional>
#include <string>

#include "libsort/records/chunk.h"
#include "libsort/records/header.h"

namespace spillway {

constexpr std::size_t kPreviewBytes = 256 * kKiB;
constexpr std::size_t kMaxHeaderBytes = 16 * kMiB;
constexpr std::size_t kMaxCommentBytes = 1 * kGiB;
constexpr std::size_t kMaxFooterBytes = 64 * kKiB;

// Is given the chunks of one input in turn, and sets their appendix_offset.
using AppendixFinder = std::function<void(Chunk&)>;

struct InputFormat {
  RecordFraming framing;
  std::size_t header_records = 0;  // At the start of every file.
  std::size_t footer_lines = 0;    // At its end, not counting empty ones.
  // Cells can be wrong, so lines are counted; and a byte order mark belongs to the header.
  bool is_table = false;
  bool is_made = false;       // By Spillway, so that its first and last bytes need no look.
  bool ends_in_crlf = false;  // Then so does a last record that lacks its terminator.
  std::size_t row_cells = 0;  // In most of the first rows.

  // The leading lines of a file that pass this test precede even its header.
  std::function<bool(std::string_view line)> is_comment;
  bool keeps_stray_lines = false;  // So do those before the first start of a record.
  CommentMerger merge_comments = add_new_comments;

  // If set, it is shown the last line of each file that is not empty, and may throw Error.
  std::function<void(std::string_view line)> check_last_line;
  // If set, it is called for each file, with whether reading starts in the middle of that.
  std::function<AppendixFinder(bool has_skipped)> make_appendix_finder;
  bool tells_positions = false;  // Chunk::position is needed.
  // If set, a merge stops at a record that is out of order, and gives this remedy.
  const char* disorder_remedy = nullptr;

  [[nodiscard]] bool has_comments() const { return is_comment || keeps_stray_lines; }
  [[nodiscard]] bool counts_lines() const { return is_table || disorder_remedy != nullptr; }
  // Small files share a chunk, unless each one's lines, header or footer must be told apart.
  [[nodiscard]] bool packs_files() const {
    return !is_table && header_records == 0 && footer_lines == 0 && !has_comments() &&
           !tells_positions && framing.record_start == nullptr;
  }
};

}  // namespace spillway
