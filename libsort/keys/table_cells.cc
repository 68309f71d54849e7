#include "libsort/keys/table_cells.h"

#include <set>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"

namespace spillway {

TableCells::TableCells(const TableOrdering& ordering, const Table& table,
                       const LocalePointer& locale)
    : ordering_(ordering), table_(table), locale_(locale), fields_(table.syntax, locale) {
  if (ordering.is_ragged) return;
  // A header that is narrower than all the first rows does not say how wide a row may be.
  const bool header_fits = table.least_cells <= table.names.size();
  if (ordering.drops_rows && (table.syntax.quoted || !table.names.empty())) {
    rules_.most_cells = table.names.empty() ? table.usual_cells : table.names.size();
  } else if (header_fits || (!table.names.empty() && table.least_cells == table.most_cells)) {
    rules_.most_cells = std::max(table.names.size(), table.least_cells);
  }
}

TableColumn TableCells::find(const ColumnSpec& spec) {
  // A range, or a number beyond the last column, may be a name, such as 18-24 or a year.
  const auto [first, last] = spec.numbers();
  const std::size_t named = table_.names.size();
  const bool is_position = first >= 1 && (named == 0 || (first == last && last <= named) ||
                                          (last <= std::max(named, table_.most_cells) &&
                                           find_name(table_.names, spec.column).empty()));
  if (is_position) return describe({first - 1, last - 1}, first - 1);
  const std::size_t name = find_named_column(spec, table_.names);
  const std::size_t field = name + (has_row_names(spec, name) ? 1 : 0);
  if (field > name && rules_.most_cells != 0) rules_.most_cells = table_.most_cells;
  return describe({field, field}, name);
}

TableColumn TableCells::describe(FieldRange fields, std::size_t name) const {
  std::string number = std::to_string(fields.first + 1);
  if (fields.last > fields.first) number.append("-") += std::to_string(fields.last + 1);
  if (name >= table_.names.size() || fields.last > fields.first) {
    return {fields, number, "column " + number};
  }
  const std::string text(trim(table_.names[name]));
  return {fields, text, "column " + number + " (" + in_quotes(text) + ")"};
}

// A header that is one cell short lacks the last name, or the first: R writes none above the
// names of its rows, which all differ.
bool TableCells::has_row_names(const ColumnSpec& spec, std::size_t name) const {
  if (table_.most_cells != table_.names.size() + 1) return false;
  std::set<std::string> row_names;
  for (const std::string_view row : table_.rows) {
    std::vector<std::string> cells = fields_.cells(row);
    if (cells.size() < table_.most_cells || !row_names.insert(std::move(cells[0])).second)
      return false;
  }
  const bool fits_right = fits(spec, name + 1);
  if (!fits_right || !fits(spec, name)) return fits_right;
  throw Error(ErrorCode::invalid_argument,
              "the header has one name fewer than the rows have cells; use --by " +
                  std::to_string(name + 2) + " for " + in_quotes(spec.column) +
                  " if the first cell names its row, as R writes it, or --by " +
                  std::to_string(name + 1) + " if the last column has no name");
}

// Whether the first rows have values of the column's type in that field.
bool TableCells::fits(const ColumnSpec& spec, std::size_t field) const {
  if (spec.is_text()) return true;
  const CellOrder cells = order(spec, column_at(field));
  return std::ranges::any_of(sample({field, field}).cells, [&](const std::string& cell) {
    try {
      return cells.compare({cell}, {cell}) == 0;
    } catch (const Error&) {
      return false;
    }
  });
}

CellOrder TableCells::order(const ColumnSpec& spec, const TableColumn& column) const {
  CellHints hints{
      .date_format = ordering_.date_format, .locale = locale_, .keeps_spaces = !table_.is_padded};
  if (spec.is_text()) return {spec, hints, {}, column.label};
  hints.numbers = number_hints();
  return {spec, hints, sample(column.fields), column.label};
}

AmountType TableCells::amounts(const TableColumn& column) const {
  return {number_hints(), sample(column.fields), column.label};
}

// Spreadsheets separate with semicolons where the comma is the decimal mark. Otherwise any
// column may show it.
NumberHints TableCells::number_hints() const {
  constexpr std::size_t kMostRows = 200;
  NumberHints hints{ordering_.decimal_mark, table_.syntax.separator == ';'};
  Scratch scratch;
  for (std::size_t row = 0; row < std::min(kMostRows, table_.rows.size()); ++row) {
    for (Fields::Cursor cursor(fields_, table_.rows[row]); const auto field = cursor.next();) {
      hints.comma_is_likely |= has_decimal_comma(trim(fields_.value_of(*field, scratch)));
    }
  }
  return hints;
}

CellSample TableCells::sample(FieldRange fields) const {
  CellSample sample{.is_whole = table_.has_no_other_rows};
  Scratch scratch;
  for (const std::string_view row : table_.rows) {
    const std::string_view cell = trim(fields_.cell(row, fields, scratch));
    if (!is_missing(cell)) sample.cells.emplace_back(cell);
  }
  return sample;
}

}  // namespace spillway
