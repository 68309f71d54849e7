// Finds which bytes of CSV lie within quotes, a block at a time.
//
// Where each quote opens a field or closes one, the bytes within are those after an odd number of
// quotes, which takes no branch to find. A block with anything else is walked a quote at a time.
#pragma once

#include <optional>

#include "libsort/records/dialect.h"
#include "libsort/records/scan.h"

namespace spillway {

// It starts where a record does. The bytes may move and grow between blocks.
class QuoteScanner {
 public:
  explicit QuoteScanner(const Dialect& dialect)
      : separator_(dialect.separator.value_or(dialect.terminator)),
        terminator_(dialect.terminator),
        backslashes_(dialect.backslashes) {}

  // One bit for each byte within quotes, of the block at `at`, which follows the last one.
  template <typename Vectors>
  std::uint64_t scan(std::string_view bytes, std::size_t at) {
    const ScanBlock<Vectors> block(bytes, at);
    const std::uint64_t quotes = block.match('"');
    const std::uint64_t terminators = block.match(terminator_);
    std::uint64_t inside = quotes;
    for (unsigned shift = 1; shift < kScanBytes; shift *= 2) inside ^= inside << shift;
    inside ^= is_open_ ? ~std::uint64_t{0} : 0;

    // A doubled quote closes the field and opens it again.
    const std::uint64_t opening =
        quotes & inside & ~(quotes << 1 | std::uint64_t{closed_before_ == at});
    const std::uint64_t field_starts =
        (block.match(separator_) | terminators) << 1 | std::uint64_t{follows_delimiter(bytes, at)};
    if (((opening & ~field_starts) | (terminators & inside)) != 0 || broke_line_ || backslashes_)
        [[unlikely]] {
      return walk(bytes, at, quotes | terminators);
    }
    const std::uint64_t closing = quotes & ~inside;
    opened_at_ = opening != 0 ? at + std::bit_width(opening) - 1 : opened_at_;
    closed_before_ = closing != 0 ? at + std::bit_width(closing) : closed_before_;
    is_open_ = inside >> (kScanBytes - 1) != 0;
    return inside;
  }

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
    const char before = at == 0 ? terminator_ : bytes[at - 1];
    return static_cast<int>(before == separator_) + static_cast<int>(before == terminator_) != 0;
  }
  [[gnu::noinline]] std::uint64_t walk(std::string_view bytes, std::size_t at, std::uint64_t marks);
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
