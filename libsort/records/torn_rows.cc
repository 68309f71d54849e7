#include "libsort/records/torn_rows.h"

#include <algorithm>

#include "libsort/base/text.h"

namespace spillway {

std::optional<std::size_t> TornRowFinder::find(std::string_view records, RowShape previous) {
  std::optional<std::size_t> torn;
  RecordScanner(framing_).for_each(records, [&](std::string_view record) {
    const RowShape shape = shape_of(record);
    if ((shape.closes_cell && previous.ends_in_doubt) ||
        (shape.has_unpaired && (shape.is_short || previous.is_short))) {
      torn = record.data() - records.data();
    }
    previous = shape;
    return !torn;
  });
  return torn;
}

RowShape TornRowFinder::shape_of(std::string_view record) {
  const Dialect dialect = framing_.dialect();
  index_.index(record, 1);
  RowShape shape{.is_short = index_.field_count(0) < row_cells_ && !trim(record).empty()};
  std::string_view last;
  for (std::size_t field = 0; field < index_.field_count(0); ++field) {
    last = trim(index_.field(0, field));
    if (!last.ends_with('"') || dialect.is_quoted(last)) continue;
    shape.closes_cell = true;
    shape.has_unpaired |= std::ranges::count(last, '"') % 2 != 0;
  }
  shape.ends_in_doubt =
      dialect.outruns_quotes(last) ||
      (dialect.is_quoted(last) && last.ends_with("\\\"") && !framing_.backslashes);
  return shape;
}

}  // namespace spillway
