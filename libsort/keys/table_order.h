// Compiles the keys of a table into an Order. An order by columns is stable, and in either
// direction it puts cells without a value last.
#pragma once

#include "libsort/keys/line_order.h"
#include "libsort/keys/table_cells.h"

namespace spillway {

// Orders by the columns of `ordering`, else by the keys of `lines`, else by every cell in turn. If
// it `tells_rows_apart`, rows with one key are ordered by all their cells, and only equal rows tie.
// The order's own errors name the column and the cell; the caller adds file and line.
Order compile(const TableOrdering& ordering, const LineOrdering& lines, const Table& table,
              bool tells_rows_apart);

}  // namespace spillway
