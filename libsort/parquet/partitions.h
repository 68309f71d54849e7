// Columns whose values are in the inputs' paths, as Hive has them in day=1/a.parquet.
#pragma once

#include <optional>
#include <span>

#include "libsort/parquet/columns.h"
#include "libsort/query/inputs/input_list.h"

namespace spillway::parquet_files {

struct PartitionColumn {
  // Of the stored column that has its name.
  std::size_t place = 0;
  // If none has: a new one, in the narrowest type that spells every value as the paths do.
  std::optional<Column> added;
  // For each input, as its path has it. Nothing if that lacks the column.
  std::vector<std::optional<Partition>> values;
};

// It leaves out a new column that the output's path would keep. Throws Error (bad_input) if only
// some paths have a new one, or if the output's would give rows a wrong value.
std::vector<PartitionColumn> find_partition_columns(const InputList& inputs,
                                                    const std::optional<std::string>& output_path,
                                                    std::span<const Column> stored);

// So many cells of a flat leaf, each with that value. Throws a ParquetException if it is of another
// type.
std::shared_ptr<arrow::Array> repeat_cell(const Partition& partition,
                                          const parquet::ColumnDescriptor& leaf, std::int64_t rows);

}  // namespace spillway::parquet_files
