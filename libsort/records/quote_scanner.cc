#include "libsort/records/quote_scanner.h"

namespace spillway {

// `marks` are the block's quotes and terminators.
std::uint64_t QuoteScanner::walk(std::string_view bytes, std::size_t at, std::uint64_t marks) {
  std::uint64_t inside = is_open_ ? ~std::uint64_t{0} : 0;
  for (; marks != 0; marks &= marks - 1) {
    const int bit = std::countr_zero(marks);
    const bool was_open = is_open_;
    if (bytes[at + bit] == '"') {
      take_quote(bytes, at + bit);
    } else {
      broke_line_ = is_open_;
    }
    if (is_open_ != was_open) inside ^= ~std::uint64_t{0} << bit;
  }
  return inside;
}

void QuoteScanner::take_quote(std::string_view bytes, std::size_t at) {
  // Where the copies of `byte` start that lie right before the quote.
  const auto start_of = [&](char byte) { return bytes.substr(0, at).find_last_not_of(byte) + 1; };
  if (is_open_) {
    if (backslashes_ && (at - start_of('\\')) % 2 != 0) return;
    is_open_ = false;
    closed_before_ = at + 1;
    const char next = at + 1 < bytes.size() ? bytes[at + 1] : terminator_;
    const bool ends_field =
        next == separator_ || next == terminator_ || next == '"' || next == '\r' || next == ' ';
    if (broke_line_ && !ends_field && !runaway_quote_) runaway_quote_ = opened_at_;
  } else if (at == closed_before_) {
    is_open_ = true;
  } else if (follows_delimiter(bytes, separator_ == ' ' ? at : start_of(' '))) {
    is_open_ = true;
    broke_line_ = false;
    opened_at_ = at;
  } else {
    ++loose_quotes_;
  }
}

}  // namespace spillway
