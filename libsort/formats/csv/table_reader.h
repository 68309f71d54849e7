// Reads the rows of a table, and holds each to the layout that its first rows have settled.
#pragma once

#include "libsort/formats/csv/table.h"
#include "libsort/keys/column_spec.h"
#include "libsort/keys/fields.h"
#include "libsort/records/cell_reader.h"

namespace spillway {

struct RowRules {
  std::size_t most_cells = 0;  // Or 0, if rows may have any number.
  bool is_firm = false;        // --ragged would not lift that limit: further cells will follow.
};

// What a reader gives of each row: a column for each range, and then one for each of GNU's keys.
struct WantedCells {
  std::vector<FieldRange> ranges;
  std::vector<KeySpec> keys;
};

// They throw Error (bad_input) for a row that breaks the rules, repeats the header, or ends within
// quotes in a table that is read without them. Only the first line of a group of lines has cells.
CellReaderFactory table_readers(const Table& table, const RecordFraming& framing,
                                const RowRules& rules, WantedCells wanted,
                                const LocalePointer& locale);

// Throws Error (bad_input) if `record` has a CR outside quotes, which joins two rows into one.
void refuse_inner_return(const Dialect& dialect, std::string_view record);

}  // namespace spillway
