// How much memory it takes to read a row group. Arrow's library holds a whole page of each column.
#pragma once

#include "libsort/parquet/input.h"

namespace spillway::parquet_files {

struct ReadingNeeds {
  std::size_t page_bytes = 0;  // Of all columns at once, with their decoders.
  std::size_t row_bytes = 0;   // Of the longest row.
  std::size_t largest_page_bytes = 0;

  // Raises them to what this row group needs, by the headers of its pages. Those do not tell
  // whether a page has one long cell or many short ones, so it reads the chunks that have a page of
  // more than `suspect_page_bytes`.
  void cover(const Input& input, parquet::RowGroupReader& group,
             std::size_t suspect_page_bytes = SIZE_MAX);
};

}  // namespace spillway::parquet_files
