// What the first rows of a table have settled.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "libsort/base/text.h"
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
