#include "libsort/records/row_index.h"

#include "libsort/records/cell_reader.h"
#include "libsort/records/quote_scanner.h"

namespace spillway {

namespace {

constexpr std::size_t kIndexedBlocks = 32;

// As QuoteScanner::mark(), where quotes mean nothing.
std::span<const BlockMarks> mark_unquoted(std::string_view text, std::size_t at,
                                          const Dialect& dialect, std::span<BlockMarks> room) {
  return run_scan([=]<typename Vectors>(Vectors) {
    // Or the start of a row.
    std::uint64_t follows_blank = at == 0 || text[at - 1] == ' ' || text[at - 1] == '\t' ||
                                  text[at - 1] == dialect.terminator;
    std::size_t count = 0;
    for (; count < room.size() && at + count * kScanBytes < text.size(); ++count) {
      const ScanBlock<Vectors> block(text, at + count * kScanBytes);
      const std::uint64_t terminators = block.match(dialect.terminator);
      std::uint64_t ends = terminators | block.match(dialect.separator.value_or(' '));
      if (!dialect.separator) {
        ends |= block.match('\t');
        ends &= terminators | ~(ends << 1 | std::exchange(follows_blank, ends >> (kScanBytes - 1)));
      }
      room[count] = {terminators, ends, 0};
    }
    return room.first(count);
  });
}

}  // namespace

std::size_t RowIndex::index(std::string_view text, std::size_t most_rows) {
  constexpr std::size_t kStretchBytes = kIndexedBlocks * kScanBytes;
  text_ = text.data();
  firsts_.resize(std::max(firsts_.size(), most_rows + kStretchBytes + kScanMargin));
  QuoteScanner quotes(dialect_);
  std::array<BlockMarks, kIndexedBlocks> room;
  std::size_t fields = 0;
  std::size_t rows = 0;
  for (std::size_t at = 0; rows < most_rows && (at < kBatchBytes || rows == 0);
       at += kStretchBytes) {
    if (starts_.size() < fields + kStretchBytes + kScanMargin)
      starts_.resize(fields + fields / 2 + kStretchBytes + kScanMargin);
    if (at >= text.size()) break;
    const std::span<const BlockMarks> marks =
        dialect_.quoted ? quotes.mark(text, at, room) : mark_unquoted(text, at, dialect_, room);
    std::tie(rows, fields) =
        run_hot_loop([=, starts = starts_.data() + 1, firsts = firsts_.data() + 1] {
          std::size_t row = rows;
          std::size_t field = fields;
          for (std::size_t block = 0; block < marks.size(); ++block) {
            const std::uint64_t ends = marks[block].delimiters;
            std::uint64_t row_ends = marks[block].terminators;
            // Two at a time, needed or not, as list_bits() does it.
            std::uint32_t* first = firsts + row;
            row += std::popcount(row_ends);
            do {
              for (int i = 0; i < 2; ++i, row_ends &= row_ends - 1)
                *first++ = static_cast<std::uint32_t>(
                    field + std::popcount(ends & (row_ends ^ (row_ends - 1))));
            } while (row_ends != 0);
            field += list_bits<10>(ends, at + block * kScanBytes, starts + field);
          }
          return std::pair(row, field);
        });
  }
  if (rows > 0) return std::min(rows, most_rows);
  starts_[fields + 1] = static_cast<std::uint32_t>(text.size() + 1);
  firsts_[1] = static_cast<std::uint32_t>(fields + 1);
  return 1;
}

void RowIndex::list_rows(std::span<std::string_view> rows) const {
  const char* const text = text_;
  const char* begin = text;
  const std::uint32_t* const starts = starts_.data();
  const std::uint32_t* next = firsts_.data();
  for (std::string_view& row : rows) {
    const char* const end = text + starts[*++next];
    row = {std::exchange(begin, end), end - 1};
  }
}

std::span<const std::string_view> RowIndex::fields(std::size_t row) {
  fields_.resize(field_count(row));
  for (std::size_t i = 0; i < fields_.size(); ++i) fields_[i] = field(row, i);
  return fields_;
}

}  // namespace spillway
