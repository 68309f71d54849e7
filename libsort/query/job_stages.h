// Divides a job into sorts, of which each takes the result of the one before it.
//
// Most jobs are one sort. A further one follows where the result is wanted in an order, or in
// types, that only its finished rows can tell:
//
//   the job itself ─► a summary, by its own columns ─► into partitions, clusters or Parquet's types
#pragma once

#include <vector>

#include "libsort/query/job_formats.h"

namespace spillway {

// The options of each. They have no inputs, and only the last has an output.
std::vector<FileSortOptions> divide_job(const FileSortOptions& options, const JobFormats& job);

}  // namespace spillway
