// Finds the rows that stay on top of a table, and the one among them that names the columns.
//
// The table starts at the first row that is as wide as those under it. Narrower rows above it are
// titles and comments. Comments, rules and units right under the names belong to the header too.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libsort/formats/csv/table_sample.h"
#include "libsort/keys/column_spec.h"

namespace spillway {

// What the user has said about it.
struct HeaderHints {
  std::optional<std::size_t> records;
  bool is_implied = false;  // There are names, even if `records` does not say so.
  std::vector<ColumnSpec> columns;
};

struct TableHeader {
  std::size_t records = 0;
  std::optional<std::size_t> names;  // Among the sample's rows.
  bool has_names_asked_for = false;
  // A row further down that may be the true header. The user has to say.
  std::optional<std::size_t> rival;
  // The first of its rows that may as well be data: a comment or units, as wide as the table.
  std::optional<std::size_t> doubtful;
  bool doubtful_lacks_name = false;  // It has only words above numbers, as no row of data would.
};

TableHeader find_header(const TableSample& sample, const HeaderHints& hints);

}  // namespace spillway
