// Matches the columns of two tables by name.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libsort/query/binding.h"

namespace spillway {

struct ColumnPair {
  std::string name;
  std::array<std::optional<std::size_t>, 2> fields;  // In each table that has it.
};

// The first table's columns, and then those that only the second has. Keys that the user has paired
// stay so, and other names are alike as find_name() has it. Hidden columns are left out.
std::vector<ColumnPair> pair_columns(const Side& first_side, const Side& second_side);

}  // namespace spillway
