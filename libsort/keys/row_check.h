// Holds every row of a table to the layout that its first rows have settled.
//
// The check rides on the first column of the order, so it runs on all threads, and on a record that
// is in the cache. An ordinary row costs one pass of vector compares.
#pragma once

#include <functional>

#include "libsort/keys/order.h"
#include "libsort/keys/table.h"

namespace spillway {

struct RowRules {
  std::size_t most_cells = 0;      // Or 0, if rows may have any number.
  bool refuses_wider = false;      // Than the table, even if it is ragged: cells will follow.
  std::vector<KeySpec> utf8_keys;  // Keys of -k, whose own types take any bytes.
};

// Throws Error (bad_input) if `record` has a CR outside quotes, which joins two rows into one.
void refuse_inner_return(const Fields& fields, std::string_view record);

// Throws Error (bad_input) for a row that breaks the rules, repeats the header, or ends within
// quotes in a table that is read without them. Thread-safe.
using RowCheck = std::function<void(std::string_view record)>;
RowCheck make_row_check(const Table& table, RowRules rules, const LocalePointer& locale);

// Returns a column like `column` that also makes that check.
std::unique_ptr<Column> with_row_check(std::unique_ptr<Column> column, const Table& table,
                                       RowRules rules, const LocalePointer& locale);

}  // namespace spillway
