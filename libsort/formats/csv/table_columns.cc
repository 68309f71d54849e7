#include "libsort/formats/csv/table_columns.h"

#include <set>

#include "libsort/base/errors.h"

namespace spillway {
namespace {

// A range, or a number beyond the last column, may be a name, such as 18-24 or a year.
bool is_position(const Table& table, const ColumnSpec& spec) {
  const auto [first, last] = spec.numbers();
  const std::size_t named = table.names.size();
  return first >= 1 && (named == 0 || (first == last && last <= named) ||
                        (last <= std::max(named, table.most_cells) &&
                         find_name(table.names, spec.column).empty()));
}

}  // namespace

TableColumn find_column(const Table& table, const ColumnSpec& spec) {
  if (is_position(table, spec))
    return column_at(table, {spec.numbers().first - 1, spec.numbers().second - 1});
  const std::size_t field = find_named_column(spec, table.names);
  return column_at(table, {field, field});
}

TableColumn column_at(const Table& table, FieldRange fields) {
  std::string number = std::to_string(fields.first + 1);
  if (fields.last > fields.first) number.append("-") += std::to_string(fields.last + 1);
  if (fields.first >= table.names.size() || fields.last > fields.first)
    return {fields, number, "column " + number};
  const std::string text(trim(table.names[fields.first]));
  return {fields, text, "column " + number + " (" + in_quotes(text) + ")"};
}

void name_the_row_names(Table& table, std::span<const std::string_view> rows,
                        std::span<const ColumnSpec> specs, const CellTest& fits) {
  if (table.names.empty() || table.most_cells != table.names.size() + 1) return;
  std::vector<std::vector<std::string>> cells;
  std::set<std::string> row_names;
  for (const std::string_view row : rows) {
    const std::vector<std::string>& its = cells.emplace_back(table.dialect.cells(row));
    if (its.size() < table.most_cells || !row_names.insert(its[0]).second) return;
  }

  const ColumnSpec* first_named = nullptr;
  std::array<bool, 2> fits_shift = {true, true};
  for (const ColumnSpec& spec : specs) {
    if (is_position(table, spec)) continue;
    if (first_named == nullptr) first_named = &spec;
    const std::size_t name = find_named_column(spec, table.names);
    for (const std::size_t shift : {0, 1}) {
      fits_shift[shift] &= spec.is_text() || std::ranges::any_of(cells, [&](const auto& row) {
                             return fits(spec, row[name + shift]);
                           });
    }
  }
  if (first_named == nullptr || !fits_shift[1]) return;
  if (fits_shift[0]) {
    const std::size_t name = find_named_column(*first_named, table.names);
    throw Error(ErrorCode::invalid_argument,
                "the header has one name fewer than the rows have cells; use --by " +
                    std::to_string(name + 2) + " for " + in_quotes(first_named->column) +
                    " if the first cell names its row, as R writes it, or --by " +
                    std::to_string(name + 1) + " if the last column has no name");
  }
  // Blanks cannot part an empty name from the next.
  const std::string name = table.dialect.separator ? "" : "row";
  table.names.insert(table.names.begin(), name);
  table.names_row.insert(0, name + table.dialect.separator.value_or(' '));
}

}  // namespace spillway
