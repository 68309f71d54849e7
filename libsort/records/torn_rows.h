// Notices a CSV record that a badly escaped quote has torn in two.
//
//   1,"said "no"        The writer meant one cell, but the quote before the line break seems to
//   then left"          close it. The quote that really does is then loose, in an unquoted cell.
//
// A loose quote may also be data, as in 12". It is taken for that if its row and the one before it
// are complete.
#pragma once

#include <optional>

#include "libsort/records/record_scanner.h"
#include "libsort/records/row_index.h"

namespace spillway {

struct RowShape {
  bool is_short = false;
  bool ends_in_doubt = false;  // Its last cell is quoted, and perhaps not closed.
  bool closes_cell = false;    // An unquoted cell ends with a quote,
  bool has_unpaired = false;   // which has no partner in that cell.
};

class TornRowFinder {
 public:
  // A complete row has `row_cells`.
  TornRowFinder(const RecordFraming& framing, std::size_t row_cells)
      : framing_(framing), index_(framing.dialect()), row_cells_(row_cells) {}

  RowShape shape_of(std::string_view record);

  // The offset of the first record that is the end of a torn one. Only records with a loose quote
  // need this search. `previous` is of the row before them.
  std::optional<std::size_t> find(std::string_view records, RowShape previous);

 private:
  RecordFraming framing_;
  RowIndex index_;
  std::size_t row_cells_;
};

}  // namespace spillway
