// Works out from the start of a table how it was saved: line ends, separator, quoting and header.
#pragma once

#include <string>
#include <vector>

#include "libsort/formats/csv/table_sample.h"
#include "libsort/keys/table.h"
#include "libsort/keys/table_columns.h"
#include "libsort/records/record_reader.h"

namespace spillway {

// What the user has said about it.
struct TableHints {
  bool csv = false;
  char terminator = '\n';
  std::optional<char> separator;
  std::optional<std::size_t> header_records;
  std::vector<ColumnSpec> columns;
  bool decimal_comma = false;
  const LineMatcher* record_start = nullptr;
};

struct TableLayout {
  Table table;                            // Its rows are valid until the reader goes on.
  Pages first_lines;                      // Holds them, if records have more lines.
  std::optional<SampleRow> doubtful_row;  // It was taken for part of the header, and may be data.
};

// Previews the input of `reader`, which is not empty, and completes its `format`. Throws Error
// (bad_input) where going on might misread it: UTF-16, mixed line ends, or two rows of which either
// may be the header.
TableLayout detect_table(RecordReader& reader, const TableHints& hints, const LocalePointer& locale,
                         InputFormat& format);

}  // namespace spillway
