// Works out from the start of a table how it was saved: separator, line ends and header.
#pragma once

#include <string>
#include <vector>

#include "libsort/keys/table_order.h"
#include "libsort/records/record_reader.h"

namespace spillway {

// What the user has said about it.
struct TableHints {
  bool csv = false;
  char terminator = '\n';
  std::optional<char> separator;
  std::optional<std::size_t> header_records;
  std::vector<ColumnSpec> columns;
};

struct TableLayout {
  InputFormat format;
  FieldSyntax syntax;
  std::vector<std::string> names;  // Empty without a header.
};

// `start` is the first bytes of the input called `name`, followed by slack. Throws Error
// (bad_input) where going on would misread the file: UTF-16, or a title above the header.
TableLayout detect_table(std::string_view start, const std::string& name, const TableHints& hints,
                         const LocalePointer& locale);

}  // namespace spillway
