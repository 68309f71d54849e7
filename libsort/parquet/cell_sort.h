// Reorders the rows of Parquet files without reading their values: they pass through an ArrowSorter
// as the cells that cells.h describes. Any other job sees them as text, through a view.
#pragma once

#include <spillway/arrow.h>
#include "libsort/query/compile.h"

namespace spillway::parquet_files {

// Whether the job is such a one.
bool only_reorders_cells(const FileSortOptions& options, const JobFormats& job);

// `named` are as SortKeys takes them.
Stats sort_cells(const FileSortOptions& options, const JobFormats& job,
                 std::span<const ArrowKey> named);
// For a forecast: sorts only the first rows. The counters also say how many there are in all, and
// what share of the budget the whole sort would leave to its sorter.
Stats sort_sample_of_cells(const FileSortOptions& options, const JobFormats& job);

}  // namespace spillway::parquet_files
