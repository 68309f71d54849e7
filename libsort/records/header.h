// What stays around the records of a sort's inputs: their leading comments, a table's header, and
// their footers.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>

namespace spillway {

// The lines that are on top of the inputs so far.
struct Comments {
  std::string text;
  char terminator = '\n';
  std::unordered_set<std::string> lines;  // The same, for add_new_comments().
};

// Takes in the comments of a later input. It may throw Error (bad_input), saying what differs.
using CommentMerger = std::function<void(Comments& comments, std::string_view later)>;
// These add the lines that no earlier input had, and all lines.
void add_new_comments(Comments& comments, std::string_view later);
inline void add_all_comments(Comments& comments, std::string_view later) { comments.text += later; }

// All inputs share one.
class Header {
 public:
  void add_comments(std::string comments, char terminator, const CommentMerger& merge,
                    const std::string& input_name);
  // Throws Error (bad_input) unless the rows are those of the first input.
  void add_rows(const std::string& rows, const std::string& input_name);
  // Thread-safe, as footers() is.
  void set_footer(std::size_t file, std::string_view lines);

  [[nodiscard]] const std::string& comments() const { return comments_.text; }
  [[nodiscard]] const std::string& rows() const { return rows_; }
  // Those of all inputs, in their order.
  [[nodiscard]] std::string footers() const;
  [[nodiscard]] std::map<std::size_t, std::string> footers_by_file() const;
  // The input that the rows are from.
  [[nodiscard]] const std::optional<std::string>& origin() const { return origin_; }

  std::atomic<bool> has_end_mark = false;  // A table has ended with kEndOfFileMark.
  // Of all inputs that have been read.
  std::atomic<std::uint64_t> header_lines = 0;
  std::atomic<std::uint64_t> footer_lines = 0;

 private:
  Comments comments_;
  std::string rows_;
  mutable std::mutex footers_mutex_;
  std::map<std::size_t, std::string> footers_;
  std::optional<std::string> comment_origin_;
  std::optional<std::string> origin_;
};

}  // namespace spillway
