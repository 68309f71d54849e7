// Columns whose values are only in the inputs' paths, as Hive has them in day=1/a.parquet.
#pragma once

#include <arrow/scalar.h>

#include <optional>
#include <span>

namespace spillway::parquet_files {

struct PartitionColumn {
  std::shared_ptr<arrow::Field> field;  // Of numbers, dates or strings.
  arrow::ScalarVector cells;            // One for each input.
};

// Those that neither the output's path nor one of the `stored` columns would keep. Throws Error
// (bad_input) if the inputs' paths have different ones, or if the output's would give rows a wrong
// value.
std::vector<PartitionColumn> find_partition_columns(std::span<const std::string> paths,
                                                    const std::optional<std::string>& output_path,
                                                    const std::vector<std::string>& stored);

}  // namespace spillway::parquet_files
