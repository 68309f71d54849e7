// Finds the row groups that need no sort: their rows are in order, and no row of another row group
// belongs among them.
//
// The footers' statistics only say whether it is worth looking, so that a shuffled table pays
// only for reading them. The keys themselves decide, in the sorter's own encoding.
#pragma once

#include "libsort/base/team.h"
#include "libsort/parquet/keys.h"
#include "libsort/parquet/table.h"

namespace spillway::parquet_files {

struct LoneGroup {
  RowGroupPlace place;
  std::int64_t rows = 0;
  std::int64_t rows_before = 0;  // Of other row groups, since the lone one before it.
};

// In the order of their keys. It finds only those that can be copied, and none if the bounds of all
// row groups take more than `memory_bytes`.
std::vector<LoneGroup> find_lone_groups(const Table& table, const Keys& keys, Team& team,
                                        std::size_t memory_bytes,
                                        const std::function<void()>& between_steps);

}  // namespace spillway::parquet_files
