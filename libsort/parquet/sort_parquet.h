// sort_parquet_files(), for a front end whose keys can say more than those of --by.
#pragma once

#include <spillway/arrow.h>
#include <spillway/sort_files.h>

#include <span>

namespace spillway::parquet_files {

// A key whose name no column has is read as --by would read it.
Stats sort_by_keys(const FileSortOptions& options, std::span<const ArrowKey> keys);

}  // namespace spillway::parquet_files
