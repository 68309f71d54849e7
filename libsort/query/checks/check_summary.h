// Checks a summary against its input without sorting, grouping or adding as the sort does.
//
// Each row's key is hashed to a number, and multiplied by the row's count and by each of its terms.
// The totals of those products, modulo a large prime, are the same for the input and for its
// summary. A row that is lost, or that went to another group, changes them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libsort/query/record_options.h"

namespace spillway {

// The name of a column whose totals differ, if there is one. It tells nothing under a limit, or
// where blanks part the cells: an empty cell is then not written.
std::optional<std::string> check_summary(const std::vector<std::string>& inputs,
                                         const std::vector<std::string>& results,
                                         const RecordOptions& options);

}  // namespace spillway
