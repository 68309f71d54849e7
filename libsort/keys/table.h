// What the first rows of a table have settled. Its keys are compiled from this.
#pragma once

#include <string>
#include <vector>

#include "libsort/keys/fields.h"

namespace spillway {

struct Table {
  FieldSyntax syntax;
  bool separator_is_stated = false;
  bool is_padded = false;  // Spaces follow the separators, and are no part of the cells.

  std::vector<std::string> names;  // Empty without a header.
  std::size_t header_records = 0;
  bool header_is_stated = false;

  // The first rows under the header that are not empty. They point into the caller's preview.
  std::vector<std::string_view> rows;
  bool has_no_other_rows = false;
  // The least and the most cells in the first of those, not counting empty ones at the end.
  std::size_t least_cells = 0;
  std::size_t most_cells = 0;
};

}  // namespace spillway
