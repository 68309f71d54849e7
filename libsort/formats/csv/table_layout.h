// Works out from the start of a table how it was saved: line ends, separator, quoting and header.
#pragma once

#include <string>
#include <vector>

#include "libsort/formats/csv/table.h"
#include "libsort/formats/csv/table_sample.h"
#include "libsort/keys/column_spec.h"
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
  Table table;
  // The first under the header. Valid until the reader goes on.
  std::vector<std::string_view> rows;
  Pages first_lines;  // Holds them, if records have more lines.

  // A row that was taken for part of the header, and may be data.
  struct Doubt {
    std::size_t line = 0;
    std::string text;
    std::vector<std::string> cells;
    bool is_comment = false;  // Or a rule. Otherwise it may be units,
    bool lacks_name = false;  // and this says that it is like no row of data.
  };
  std::optional<Doubt> doubt;
};

// Previews the input of `reader`, which is not empty, and completes its `format`. Throws Error
// (bad_input) where going on might misread it: UTF-16, mixed line ends, two separators that fit, or
// two rows of which either may be the header.
TableLayout detect_table(RecordReader& reader, const TableHints& hints, InputFormat& format);

}  // namespace spillway
