// Finds the rows of a table and all their fields, in one pass over a batch of them.
//
//   id,"a,b"␊7,c␊     starts_ = 0 3 9 11 13    where each field starts, and where the last ends
//                     firsts_ = 0 2 4          which of those is the first of each row
#pragma once

#include <span>
#include <vector>

#include "libsort/records/dialect.h"

namespace spillway {

// What it gives is valid until it indexes again, and while the text is.
class RowIndex {
 public:
  explicit RowIndex(const Dialect& dialect) : dialect_(dialect) {}

  // Indexes the first rows of `text`, at least one and at most `most_rows`, and returns how many.
  // A text that is one row needs no terminator. Slack follows.
  std::size_t index(std::string_view text, std::size_t most_rows);

  // Without its terminator.
  [[nodiscard]] std::string_view row(std::size_t row) const {
    return {text_ + starts_[firsts_[row]], text_ + starts_[firsts_[row + 1]] - 1};
  }
  void list_rows(std::span<std::string_view> rows) const;
  [[nodiscard]] std::size_t field_count(std::size_t row) const {
    return firsts_[row + 1] - firsts_[row];
  }
  // Without the CR of a CRLF. If the row lacks it, it is empty, and lies at the row's end.
  [[nodiscard]] std::string_view field(std::size_t row, std::size_t field) const {
    const std::size_t at = firsts_[row] + field;
    const std::size_t end = firsts_[row + 1];
    if (at + 1 < end) return {text_ + starts_[at], text_ + starts_[at + 1] - 1};
    const std::string_view last =
        without_return({text_ + starts_[end - 1], text_ + starts_[end] - 1});
    return at < end ? last : last.substr(last.size());
  }
  // Calls visit(row, field) for the first `rows`.
  template <typename Visit>
  void for_each_field(std::size_t number, std::size_t rows, Visit visit) const {
    const char* const text = text_;
    const std::uint32_t* const starts = starts_.data();
    const std::uint32_t* const firsts = firsts_.data();
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t at = firsts[row] + number;
      visit(row, at + 1 < firsts[row + 1]
                     ? std::string_view(text + starts[at], text + starts[at + 1] - 1)
                     : field(row, number));
    }
  }
  // All of them. The list is valid until the next call.
  std::span<const std::string_view> fields(std::size_t row);
  // The same for a text that is one record.
  std::span<const std::string_view> split(std::string_view record) {
    index(record, 1);
    return fields(0);
  }

 private:
  Dialect dialect_;
  const char* text_ = nullptr;
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> firsts_;
  std::vector<std::string_view> fields_;
};

}  // namespace spillway
