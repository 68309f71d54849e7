// Compiles --by columns into an Order. It is stable, and empty cells go last in either direction.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "libsort/keys/cell_types.h"
#include "libsort/keys/fields.h"
#include "libsort/keys/order.h"

namespace spillway {

struct ColumnSpec {
  enum class Type { text, number, date, version, size };

  std::string column;  // A name, or a number from 1.
  Type type = Type::text;
  bool descending = false;

  [[nodiscard]] bool is_numbered() const;
};

// Parses COLUMN[:TYPE][:desc]. The column's own name may contain colons.
ColumnSpec parse_column(std::string_view text);

struct TableOrdering {
  std::vector<ColumnSpec> columns;
  std::optional<DecimalMark> decimal_mark;
  std::string date_format;
  // Hears once, on any thread, of a row that has more cells than the header.
  std::function<void(const std::string&)> warn;
};

// The positions of the names that equal `wanted`: exactly if any does, else ignoring case. Outer
// spaces never count.
std::vector<std::size_t> find_name(const std::vector<std::string>& names, std::string_view wanted);

// `names` is empty if the table has no header. Throws Error (invalid_argument) for a column that
// it lacks. The order's own errors name the column and the cell; the caller adds file and line.
Order compile(const TableOrdering& ordering, const std::vector<std::string>& names,
              const FieldSyntax& syntax, const LocalePointer& locale);

}  // namespace spillway
