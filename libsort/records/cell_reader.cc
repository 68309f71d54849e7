#include "libsort/records/cell_reader.h"

#include <array>

namespace spillway {
namespace {

class PlainReader final : public CellReader {
 public:
  explicit PlainReader(const RecordFraming& framing) : CellReader(0), framing_(framing) {}

  Extent read(std::string_view records, std::size_t most) override {
    return find_rows(records, most, framing_);
  }

 private:
  const RecordFraming framing_;
};

}  // namespace

Extent CellReader::find_rows(std::string_view records, std::size_t most,
                             const RecordFraming& framing) {
  std::array<std::uint32_t, kBatchRows + kScanMargin> ends;
  const std::span room = std::span(ends).first(std::min(most, kBatchRows) + kScanMargin - 1);
  // A group of lines would be taken to end where a shorter text does.
  const std::string_view start =
      records.substr(0, framing.record_start != nullptr ? SIZE_MAX : kBatchBytes);
  RecordScanner scanner(framing);
  std::size_t count = scanner.next_ends(start, room);
  if (count == 0)
    count = std::min<std::size_t>(scanner.next_ends(records, room.first(kScanMargin)), 1);
  rows_.resize(std::min(count, most));
  const std::size_t terminator_bytes = framing.terminator_bytes();
  std::size_t begin = 0;
  for (std::size_t row = 0; row < rows_.size(); begin = ends[row++])
    rows_[row] = {records.data() + begin, ends[row] - begin - terminator_bytes};
  return {rows_.size(), begin};
}

CellReaderFactory plain_readers(const RecordFraming& framing) {
  return [framing] { return std::make_unique<PlainReader>(framing); };
}

}  // namespace spillway
