// Checks the options of a sort of files against each other, and turns them into the engine's terms.
// All of these throw a UsageError, or Error for a file or a codec that cannot be had.
#pragma once

#include <spillway/sort_files.h>

#include "libsort/query/sort_request.h"

namespace spillway {

SortRequest compile_request(const FileSortOptions& options);
// Only what the records are, how they are ordered, and what is wanted of them.
RecordOptions compile_records(const FileSortOptions& options);

// Throws a UsageError if `both` options were given.
void refuse_together(bool both, std::string_view one, std::string_view other,
                     std::string_view reason = "");

// One that is set of the options which change what the records of the result are, or nothing.
std::string_view result_option(const FileSortOptions& options);

}  // namespace spillway
