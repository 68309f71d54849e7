// Compares two tables that have been sorted together, as for a join, and prints the rows that
// differ.
#pragma once

#include "libsort/query/operators/merge_join.h"

namespace spillway {

// Of the result: `change`, the old table's columns, and those that only the new one has.
Table diff_table(const Join& join);
// They throw Error (bad_input) at a key that one of the tables has twice.
PrinterFactory diff_printers(const Join& join, const KeyedLayout& layout);

}  // namespace spillway
