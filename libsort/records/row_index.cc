#include "libsort/records/row_index.h"

#include "libsort/records/cell_reader.h"
#include "libsort/records/quote_scanner.h"

namespace spillway {

std::size_t RowIndex::index(std::string_view text, std::size_t most_rows) {
  text_ = text.data();
  firsts_.resize(std::max(firsts_.size(), most_rows + kScanMargin));
  return run_scan([&]<typename Vectors>(Vectors) {
    const Dialect dialect = dialect_;
    QuoteScanner quotes(dialect);
    std::uint32_t* const firsts = firsts_.data();
    std::size_t fields = 0;
    std::size_t rows = 0;
    const auto make_room = [&] {
      if (starts_.size() < fields + 2 * kScanBytes)
        starts_.resize(fields + fields / 2 + 2 * kScanBytes);
    };
    std::uint64_t follows_blank = 1;  // Or the start of a row.
    for (std::size_t at = 0; at < text.size(); at += kScanBytes) {
      const ScanBlock<Vectors> block(text, at);
      std::uint64_t row_ends = block.match(dialect.terminator);
      std::uint64_t ends = row_ends | block.match(dialect.separator.value_or(' '));
      if (dialect.quoted) {
        ends &= ~quotes.scan<Vectors>(text, at);
        row_ends &= ends;
      } else if (!dialect.separator) {
        ends |= block.match('\t');
        ends &= row_ends | ~(ends << 1 | std::exchange(follows_blank, ends >> (kScanBytes - 1)));
      }
      // Two at a time, needed or not, as list_bits() does it.
      std::uint32_t* first = firsts + rows + 1;
      rows += std::popcount(row_ends);
      do {
        for (int i = 0; i < 2; ++i, row_ends &= row_ends - 1)
          *first++ = static_cast<std::uint32_t>(fields +
                                                std::popcount(ends & (row_ends ^ (row_ends - 1))));
      } while (row_ends != 0);
      make_room();
      fields += list_bits<8>(ends, at, &starts_[fields + 1]);
      if (rows >= most_rows || (at >= kBatchBytes && rows > 0)) return std::min(rows, most_rows);
    }
    if (rows > 0) return rows;
    make_room();
    starts_[fields + 1] = static_cast<std::uint32_t>(text.size() + 1);
    firsts[1] = static_cast<std::uint32_t>(fields + 1);
    return std::size_t{1};
  });
}

std::span<const std::string_view> RowIndex::fields(std::size_t row) {
  fields_.resize(field_count(row));
  for (std::size_t i = 0; i < fields_.size(); ++i) fields_[i] = field(row, i);
  return fields_;
}

}  // namespace spillway
