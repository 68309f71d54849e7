// Matches the columns of two tables by name.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libsort/formats/csv/table.h"

namespace spillway {

struct ColumnPair {
  std::string name;
  std::array<std::optional<std::size_t>, 2> fields;  // In each table that has it.
};

// The first table's columns, and then those that only the second has. Names are alike as
// find_name() has it, and namesakes pair in their order. Hidden columns are left out.
std::vector<ColumnPair> pair_columns(const Table& first, const Table& second);

}  // namespace spillway
