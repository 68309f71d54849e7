// Divides the budget. Reading ends before writing begins, so Parquet needs the larger of their two
// shares, and the sorter has the rest. The readers of a merge are the sorter's.
#pragma once

#include "libsort/parquet/reading_needs.h"
#include "libsort/parquet/table.h"

namespace spillway::parquet_files {

struct MemoryShares {
  std::size_t sorter_bytes = 0;
  std::size_t row_group_bytes = 0;
  std::size_t spare_page_bytes = 0;  // What the pool of pages may keep beyond its peak.
};

// A budget that is too small grows, unless the user has set it. Then this throws Error
// (invalid_argument), which names the budget that is needed.
MemoryShares divide_memory(const FileSortOptions& options, const Table& table,
                           const ReadingNeeds& reading, std::size_t budget_bytes, unsigned threads);

}  // namespace spillway::parquet_files
