// Notices a CSV record that a badly escaped quote has torn in two.
//
//   1,"said "no"        The writer meant one cell, but the quote before the line break seems to
//   then left"          close it. The quote that really does is then loose, in an unquoted cell.
//
// A loose quote may also be data, as in 12". It is taken for that if its row and the one before it
// are complete.
#pragma once

#include <optional>

#include "libsort/keys/fields.h"
#include "libsort/records/record_scanner.h"

namespace spillway {

// Use one for each input, and give it all records in turn.
class TornRowFinder {
 public:
  // A complete row has `row_cells`.
  TornRowFinder(const RecordFraming& framing, std::size_t row_cells);

  // The offset of the first record that is the end of a torn one. `scanner` has been over all of
  // `records`, and spares the search if it met no loose quote.
  std::optional<std::size_t> find(std::string_view records, const RecordScanner& scanner);

 private:
  struct Shape {
    bool is_short = false;
    bool ends_in_doubt = false;  // Its last cell is quoted, and perhaps not closed.
    bool closes_cell = false;    // An unquoted cell ends with a quote,
    bool has_unpaired = false;   // which has no partner in that cell.
  };

  [[nodiscard]] Shape shape_of(std::string_view record) const;

  RecordFraming framing_;
  Fields fields_;
  std::size_t row_cells_;
  Shape previous_;
};

}  // namespace spillway
