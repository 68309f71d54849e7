// What the first rows of a table have settled. Its keys are compiled from this.
#pragma once

#include <string>
#include <vector>

#include "libsort/base/text.h"
#include "libsort/keys/fields.h"

namespace spillway {

struct Table {
  FieldSyntax syntax;
  bool separator_is_stated = false;
  bool is_padded = false;  // Spaces follow the separators, and are no part of the cells.
  bool ends_in_crlf = false;

  std::vector<std::string> names;  // Empty without a header.
  std::string names_row;           // As it is written, and then slack.
  std::size_t header_records = 0;
  bool header_is_stated = false;

  // The first rows under the header that are not empty. They point into the caller's preview.
  std::vector<std::string_view> rows;
  bool has_no_other_rows = false;
  // The least and the most cells in the first of those, not counting empty ones at the end.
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
  // For rows with more cells. A single column of CSV has shown no separator.
  [[nodiscard]] FieldSyntax output_syntax() const {
    FieldSyntax output = syntax;
    if (syntax.quoted && !separator_is_stated && width() <= 1) output.separator = ',';
    return output;
  }
};

}  // namespace spillway
