// What the first rows of a table have settled.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "libsort/base/text.h"
#include "libsort/keys/cell.h"
#include "libsort/keys/column_type.h"
#include "libsort/records/dialect.h"

namespace spillway {

struct Table {
  Dialect dialect;
  bool separator_is_stated = false;
  bool is_padded = false;  // Spaces follow the separators, and are no part of the cells.
  bool ends_in_crlf = false;
  bool has_several_columns = false;  // A line of spaces is then an empty row, and no cell.
  bool is_list_of_words = false;     // It has one column, which blanks can part from further ones.
  std::vector<std::string> names;    // Empty without a header.
  std::string names_row;             // As it is written, and then slack.
  std::size_t header_records = 0;
  bool header_is_stated = false;

  // The least and the most cells in the first rows, not counting empty ones at the end.
  std::size_t least_cells = 0;
  std::size_t most_cells = 0;
  std::size_t usual_cells = 0;  // The commonest number, with those at the end.

  // By field. Empty unless Spillway has made the table, and so has no need to look at its rows.
  std::vector<ColumnType> types;
  bool has_empty_strings = false;  // "" is one, and only an empty field is a missing value.

  // One that Spillway makes. Without names it is as wide as `types`.
  static Table made(const Dialect& dialect, std::vector<std::string> names,
                    std::vector<ColumnType> types) {
    Table table{.dialect = dialect, .separator_is_stated = true, .names = std::move(names)};
    table.least_cells = table.most_cells = table.usual_cells = types.size();
    table.has_empty_strings = std::ranges::any_of(types, &ColumnType::is_typed);
    table.types = std::move(types);
    for (const std::string& name : table.names) {
      if (&name != table.names.data()) table.names_row += dialect.separator.value_or(' ');
      dialect.append_field(name, table.names_row);
    }
    table.names_row.append(kSlackBytes, '\0');
    return table;
  }

  [[nodiscard]] const ColumnType& type_at(std::size_t field) const {
    static const ColumnType kUnknown;
    return field < types.size() ? types[field] : kUnknown;
  }
  // Then even a row of nothing but missing values is data.
  [[nodiscard]] bool is_typed() const { return std::ranges::any_of(types, &ColumnType::is_typed); }
  // The header's name, or else the number.
  [[nodiscard]] std::string name_at(std::size_t field) const {
    return field < names.size() ? std::string(trim(names[field])) : std::to_string(field + 1);
  }
  // In a table of one column, that is a row whose value is missing.
  [[nodiscard]] bool is_empty_line(std::string_view row) const {
    return row.find_first_not_of(" \r") == row.npos && width() > 1;
  }
  // The cell that a field holds. It lies in the field or in `arena`.
  [[nodiscard]] Cell cell_of(std::string_view field, Arena& arena) const {
    const std::string_view text = dialect.value_of(field, arena);
    return {.text = is_padded ? trim(text) : text,
            .is_empty_string = text.empty() && has_empty_strings && field == "\"\""};
  }
  [[nodiscard]] std::string_view names_text() const {
    return {names_row.data(), names_row.size() - kSlackBytes};
  }

  // The cells of a whole row. A separator at the end of every line adds none.
  [[nodiscard]] std::size_t width() const {
    std::size_t named = names.size();
    while (named > std::max<std::size_t>(most_cells, 1) && trim(names[named - 1]).empty()) --named;
    return names.empty() ? most_cells : std::max(named, least_cells);
  }

  // For rows with more cells. A single column has shown no separator.
  [[nodiscard]] Dialect output_dialect() const {
    Dialect output = dialect;
    if (dialect.quoted && !separator_is_stated && width() <= 1) output.separator = ',';
    if (is_list_of_words) output.separator.reset();
    return output;
  }
};

}  // namespace spillway
