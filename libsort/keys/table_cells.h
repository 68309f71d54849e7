// Finds the columns that the user has named in a table, and settles how each is read.
#pragma once

#include "libsort/keys/cell_order.h"
#include "libsort/keys/row_check.h"

namespace spillway {

// What the user has said of a table's columns, or of the paths in JSON.
struct TableOrdering {
  std::vector<ColumnSpec> columns;
  std::size_t group_columns = 0;  // So many of the first are from --per.
  std::optional<DecimalMark> decimal_mark;
  std::string date_format;
  bool is_ragged = false;   // A row may have any number of cells.
  bool drops_rows = false;  // A key that is misread would lose a row, and not only misplace it.
};

struct TableColumn {
  FieldRange fields;
  std::string name;   // As the header has it, or else as it was given.
  std::string label;  // For messages.
};

class TableCells {
 public:
  // Borrows all.
  TableCells(const TableOrdering& ordering, const Table& table, const LocalePointer& locale);

  // Throws Error (invalid_argument) for a column that the table lacks or that may be either of two.
  TableColumn find(const ColumnSpec& spec);
  [[nodiscard]] TableColumn column_at(std::size_t field) const {
    return describe({field, field}, field);
  }

  [[nodiscard]] CellOrder order(const ColumnSpec& spec, const TableColumn& column) const;
  [[nodiscard]] AmountType amounts(const TableColumn& column) const;

  [[nodiscard]] const Fields& fields() const { return fields_; }
  // What every row is held to, given the columns that have been found.
  RowRules& row_rules() { return rules_; }

 private:
  [[nodiscard]] TableColumn describe(FieldRange fields, std::size_t name) const;
  [[nodiscard]] bool has_row_names(const ColumnSpec& spec, std::size_t name) const;
  [[nodiscard]] bool fits(const ColumnSpec& spec, std::size_t field) const;
  [[nodiscard]] NumberHints number_hints() const;
  [[nodiscard]] CellSample sample(FieldRange fields) const;

  const TableOrdering& ordering_;
  const Table& table_;
  const LocalePointer& locale_;
  const Fields fields_;
  RowRules rules_;
};

}  // namespace spillway
