// Finds the separators and terminators of CSV that lie outside quotes, a block at a time.
//
// Where each quote opens a field or closes one, the bytes within are those after an odd number of
// quotes, which takes no branch to find. A block with anything else is walked a quote at a time.
#pragma once

#include <optional>

#include "libsort/records/dialect.h"
#include "libsort/records/scan.h"

namespace spillway {

// One bit for each byte of a block.
struct BlockMarks {
  std::uint64_t terminators;  // Outside quotes.
  std::uint64_t delimiters;   // Those, and the separators outside quotes.
  std::uint64_t openings;     // The quotes that open a field.
};

// It starts where a record does. The bytes may move and grow between blocks.
class QuoteScanner {
 public:
  explicit QuoteScanner(const Dialect& dialect)
      : separator_(dialect.separator.value_or(dialect.terminator)),
        terminator_(dialect.terminator),
        backslashes_(dialect.backslashes) {}

  // Marks the blocks from `at` on, which follows the last one. Returns those of `room` that the
  // bytes have filled.
  std::span<const BlockMarks> mark(std::string_view bytes, std::size_t at,
                                   std::span<BlockMarks> room);

  // The offset of the quote that is open at the end of the bytes.
  [[nodiscard]] std::optional<std::size_t> open_quote() const {
    return is_open_ ? std::optional(opened_at_) : std::nullopt;
  }
  // That of a quote that swallowed line breaks and was then closed in the middle of a field. It was
  // never meant to be closed there: the quote that did so opens another field.
  [[nodiscard]] std::optional<std::size_t> runaway_quote() const { return runaway_quote_; }
  // How many quotes were data, in a field that no quote had opened, as in 5" disk.
  [[nodiscard]] std::size_t loose_quotes() const { return loose_quotes_; }

 private:
  [[nodiscard]] bool follows_delimiter(std::string_view bytes, std::size_t at) const {
    return at == 0 || bytes[at - 1] == separator_ || bytes[at - 1] == terminator_;
  }
  std::size_t mark_plain(std::string_view bytes, std::size_t at, std::span<BlockMarks> marks);
  BlockMarks walk(std::string_view bytes, std::size_t at);
  void take_quote(std::string_view bytes, std::size_t at);

  char separator_;
  char terminator_;
  bool backslashes_;
  bool is_open_ = false;
  bool broke_line_ = false;  // The last field that was opened has a line break so far.
  std::size_t opened_at_ = 0;
  std::size_t closed_before_ = SIZE_MAX;
  std::optional<std::size_t> runaway_quote_;
  std::size_t loose_quotes_ = 0;
};

}  // namespace spillway
