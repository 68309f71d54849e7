// Finds the columns that the user has named in a table.
#pragma once

#include <functional>
#include <span>

#include "libsort/formats/csv/table.h"
#include "libsort/keys/column_spec.h"

namespace spillway {

struct TableColumn {
  FieldRange fields;
  std::string name;   // As the header has it, or else as it was given.
  std::string label;  // For messages.
};

// Throws Error (invalid_argument) for a column that the table lacks.
TableColumn find_column(const Table& table, const ColumnSpec& spec);
TableColumn column_at(const Table& table, FieldRange fields);

// A header that is one cell short lacks the last name, or the first: R writes none above the names
// of its rows, which all differ. Adds an empty first name if only then the cells of `specs` fit
// their types. Throws Error (invalid_argument) if they fit either way.
using CellTest = std::function<bool(const ColumnSpec& spec, std::string_view cell)>;
void name_the_row_names(Table& table, std::span<const std::string_view> rows,
                        std::span<const ColumnSpec> specs, const CellTest& fits);

}  // namespace spillway
