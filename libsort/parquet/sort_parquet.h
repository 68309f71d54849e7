// The jobs on Parquet, for the front ends.
#pragma once

#include <span>

#include <spillway/arrow.h>
#include <spillway/sort_files.h>
#include "libsort/query/parquet_part.h"

namespace spillway::parquet_files {

const ParquetPart* parquet_part();

// sort_parquet_files(), for a front end whose keys can say more than those of --by. There is one
// for each of those, or none at all.
Stats sort_by_keys(const FileSortOptions& options, std::span<const ArrowKey> keys);

// For a forecast of any job on Parquet: sort_sample_of_cells() on its first such input, by its
// keys.
Stats sort_sample(const FileSortOptions& options);

}  // namespace spillway::parquet_files
