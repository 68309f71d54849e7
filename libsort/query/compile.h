// Checks the options of a sort of files against each other, and turns them into the engine's terms.
// All of these throw a UsageError, or Error for a file or a codec that cannot be had.
#pragma once

#include <spillway/sort_files.h>

#include "libsort/query/job_formats.h"
#include "libsort/query/sort_request.h"

namespace spillway {

SortRequest compile_request(const FileSortOptions& options);
// The same for a job whose formats have been settled. Without `opens_views` it reads no input, and
// is only for a caller that reads them itself. `other_bytes` of the budget are spoken for.
SortRequest compile_request(const FileSortOptions& options, const JobFormats& job,
                            bool opens_views = true, std::size_t other_bytes = 0);
// The first of its checks: that the options suit the formats, and that the program has their parts.
void check_parts(const FileSortOptions& options, const JobFormats& job);
// Only what the records are, how they are ordered, and what is wanted of them.
RecordOptions compile_records(const FileSortOptions& options);

// Throws a UsageError if `both` options were given.
void refuse_together(bool both, std::string_view one, std::string_view other,
                     std::string_view reason = "");

// Whether the result has one row for each group.
bool summarises(const FileSortOptions& options);

// One that is set of the options which change what the records of the result are, or nothing.
std::string_view result_option(const FileSortOptions& options);

}  // namespace spillway
