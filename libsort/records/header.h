// What stays on top of a sort's inputs: their leading comments, and then a table's header.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <unordered_set>

namespace spillway {

// What becomes of the comments of a later input.
enum class LaterComments {
  merge,   // The lines that no earlier input had are added.
  append,  // All are.
  match,   // They must be those of the first.
};

// All inputs share one.
class Header {
 public:
  // Throws Error (bad_input) if they must match, and do not.
  void add_comments(std::string comments, char terminator, LaterComments later,
                    const std::string& input_name);
  // Throws Error (bad_input) unless the rows are those of the first input.
  void add_rows(const std::string& rows, const std::string& input_name);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::string_view comments() const { return {text_.data(), comment_bytes_}; }
  [[nodiscard]] std::string_view rows() const {
    return {text_.begin() + comment_bytes_, text_.end()};
  }
  // The input that the rows are from.
  [[nodiscard]] const std::optional<std::string>& origin() const { return origin_; }

  std::atomic<bool> has_end_mark = false;  // A table has ended with kEndOfFileMark.
  bool has_appendix = false;               // Of an input that has been read.

 private:
  void add_comment_lines(std::string_view lines);

  std::string text_;
  std::size_t comment_bytes_ = 0;
  std::optional<std::string> comment_origin_;
  std::optional<std::string> origin_;
  std::unordered_set<std::string> comment_lines_;  // Empty until two inputs differ.
};

}  // namespace spillway
