// What the columns of a request are among those of a table, for a sort of its stored cells.
#pragma once

#include <spillway/arrow.h>
#include "libsort/parquet/data_set_writer.h"
#include "libsort/parquet/table.h"
#include "libsort/query/record_options.h"

namespace spillway::parquet_files {

struct SortKeys {
  // Places among the columns. `named` stand in for the last of the options' own, for a front end
  // whose keys can say more. Throws Error (invalid_argument).
  SortKeys(const Table& table, const RecordOptions& options, std::span<const ArrowKey> named);

  // The sorter orders by the partitions, then by a curve over the clustered columns, then by the
  // rest.
  std::vector<ArrowKey> partitions;
  std::vector<ArrowKey> clustered;
  std::vector<ArrowKey> others;
  DataSetLayout layout;
};

}  // namespace spillway::parquet_files
