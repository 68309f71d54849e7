// sort_parquet_files(), for a front end whose keys can say more than those of --by.
#pragma once

#include <spillway/arrow.h>
#include <spillway/sort_files.h>

#include <span>

namespace spillway::parquet_files {

// A key whose name no column has is read as --by would read it.
Stats sort_by_keys(const FileSortOptions& options, std::span<const ArrowKey> keys);

// For a forecast: sorts only the first rows. The counters also say how many there are in all, and
// what share of the budget the whole sort would leave to its sorter.
Stats sort_sample(const FileSortOptions& options);

}  // namespace spillway::parquet_files
