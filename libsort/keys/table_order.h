// Compiles the keys of a table into an Order. An order by columns is stable, and in either
// direction it puts cells without a value last.
#pragma once

#include <string>
#include <vector>

#include "libsort/keys/cell_types.h"
#include "libsort/keys/line_order.h"
#include "libsort/keys/row_check.h"
#include "libsort/keys/table_columns.h"

namespace spillway {

struct TableOrdering {
  std::vector<ColumnSpec> columns;
  std::optional<DecimalMark> decimal_mark;
  std::string date_format;
  Warn warn;  // Hears once, on any thread, of a row that has more cells than the header.
};

// Orders by the columns of `ordering`, else by the keys of `lines`, else by every cell in turn.
// Throws Error (invalid_argument) for a column that the table lacks or that may be either of two.
// The order's own errors name the column and the cell; the caller adds file and line.
Order compile(const TableOrdering& ordering, const LineOrdering& lines, const Table& table);

}  // namespace spillway
