#include "libsort/records/torn_rows.h"

#include "libsort/base/text.h"

namespace spillway {

TornRowFinder::TornRowFinder(const RecordFraming& framing, std::size_t row_cells)
    : framing_(framing),
      fields_({framing.csv_separator, true, framing.backslashes}, nullptr),
      row_cells_(row_cells) {}

std::optional<std::size_t> TornRowFinder::find(std::string_view records,
                                               const RecordScanner& scanner) {
  if (records.empty()) return std::nullopt;
  if (scanner.loose_quotes() == 0) {
    records.remove_suffix(1);
    previous_ = shape_of(records.substr(scanner.last_record_start()));
    return std::nullopt;
  }
  std::optional<std::size_t> torn;
  RecordScanner(framing_).for_each(records, [&](std::string_view record) {
    const Shape shape = shape_of(record);
    if ((shape.closes_cell && previous_.ends_in_doubt) ||
        (shape.has_unpaired && (shape.is_short || previous_.is_short))) {
      torn = record.data() - records.data();
    }
    previous_ = shape;
    return !torn;
  });
  return torn;
}

TornRowFinder::Shape TornRowFinder::shape_of(std::string_view record) const {
  Shape shape;
  std::size_t cells = 0;
  std::string_view last;
  for (Fields::Cursor cursor(fields_, record); const auto field = cursor.next(); ++cells) {
    last = trim(*field);
    if (!last.ends_with('"') || fields_.is_quoted(last)) continue;
    shape.closes_cell = true;
    shape.has_unpaired |= std::count(last.begin(), last.end(), '"') % 2 != 0;
  }
  shape.is_short = cells < row_cells_ && !trim(record).empty();
  shape.ends_in_doubt =
      fields_.outruns_quotes(last) ||
      (fields_.is_quoted(last) && last.ends_with("\\\"") && !framing_.backslashes);
  return shape;
}

}  // namespace spillway
