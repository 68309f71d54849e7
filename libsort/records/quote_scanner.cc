#include "libsort/records/quote_scanner.h"

namespace spillway {

std::span<const BlockMarks> QuoteScanner::mark(std::string_view bytes, std::size_t at,
                                               std::span<BlockMarks> room) {
  room = room.first(std::min(room.size(), (bytes.size() - at + kScanBytes - 1) / kScanBytes));
  for (std::size_t block = 0; block < room.size(); ++block) {
    if (!broke_line_ && !backslashes_)
      block += mark_plain(bytes, at + block * kScanBytes, room.subspan(block));
    if (block < room.size()) room[block] = walk(bytes, at + block * kScanBytes);
  }
  return room;
}

// Stops before a block that has to be walked, and returns how many it has marked.
std::size_t QuoteScanner::mark_plain(std::string_view bytes, std::size_t at,
                                     std::span<BlockMarks> marks) {
  std::uint64_t was_open = is_open_ ? ~std::uint64_t{0} : 0;
  const std::size_t count =
      run_scan([&was_open, marks, rest = bytes.substr(at), separator = separator_,
                terminator = terminator_, starts_field = follows_delimiter(bytes, at),
                follows_closing = closed_before_ == at]<typename Vectors>(Vectors) {
        constexpr int kLast = kScanBytes - 1;
        std::uint64_t open = was_open;
        std::uint64_t after_delimiter = starts_field;
        std::uint64_t after_quote = follows_closing;
        std::size_t number = 0;
        for (; number < marks.size(); ++number) {
          const ScanBlock<Vectors> block(rest, number * kScanBytes);
          const std::uint64_t quotes = block.match('"');
          const std::uint64_t terminators = block.match(terminator);
          const std::uint64_t delimiters = terminators | block.match(separator);
          const std::uint64_t inside = Vectors::prefix_xor(quotes) ^ open;
          // A doubled quote closes the field and opens it again.
          const std::uint64_t openings = quotes & inside & ~(quotes << 1 | after_quote);
          if (((openings & ~(delimiters << 1 | after_delimiter)) | (terminators & inside)) != 0)
            break;
          marks[number] = {terminators, delimiters & ~inside, openings};
          open = 0 - (inside >> kLast);
          after_delimiter = delimiters >> kLast;
          after_quote = quotes >> kLast;
        }
        was_open = open;
        return number;
      });
  if (count == 0) return 0;

  is_open_ = was_open != 0;
  const std::size_t end = std::min(at + count * kScanBytes, bytes.size());
  if (!is_open_ && bytes[end - 1] == '"') closed_before_ = end;
  for (std::size_t number = count; number-- > 0 && (is_open_ || closed_before_ == end);) {
    if (marks[number].openings == 0) continue;
    opened_at_ = at + number * kScanBytes + std::bit_width(marks[number].openings) - 1;
    break;
  }
  return count;
}

BlockMarks QuoteScanner::walk(std::string_view bytes, std::size_t at) {
  const ScanBlock<BaselineVectors> block(bytes, at);
  const std::uint64_t terminators = block.match(terminator_);
  std::uint64_t inside = is_open_ ? ~std::uint64_t{0} : 0;
  for (std::uint64_t marks = terminators | block.match('"'); marks != 0; marks &= marks - 1) {
    const int bit = std::countr_zero(marks);
    const bool was_open = is_open_;
    if (bytes[at + bit] == '"') {
      take_quote(bytes, at + bit);
    } else {
      broke_line_ = is_open_;
    }
    if (is_open_ != was_open) inside ^= ~std::uint64_t{0} << bit;
  }
  return {terminators & ~inside, (terminators | block.match(separator_)) & ~inside, 0};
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
