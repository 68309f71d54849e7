#include "libsort/parquet/partitions.h"

#include <arrow/util/utf8.h>

#include <filesystem>

#include "libsort/base/errors.h"
#include "libsort/io/partition_paths.h"
#include "libsort/parquet/arrow_calls.h"

namespace spillway::parquet_files {
namespace {

using Value = std::optional<std::string>;

// The path is made absolute, so that the result does not depend on the working directory.
std::vector<Partition> partitions_of(const std::string& path) {
  std::error_code failure;
  const std::filesystem::path whole = std::filesystem::absolute(path, failure);
  if (failure) throw path_failure("cannot find", path, failure.value());
  return partitions_in(whole.lexically_normal().native());
}

const Value* value_in(const std::vector<Partition>& partitions, const std::string& name) {
  const auto found = std::ranges::find(partitions, name, &Partition::name);
  return found == partitions.end() ? nullptr : &found->value;
}

// Nothing unless the type spells every value as the paths do, so 007 is no integer. DuckDB has
// written nulls as NULL, which among strings may as well be that word.
std::optional<arrow::ScalarVector> parse_cells(const std::vector<Value>& values,
                                               const std::shared_ptr<arrow::DataType>& type) {
  arrow::ScalarVector cells;
  for (const Value& value : values) {
    const bool is_null = value.value_or("NULL") == "NULL";
    const auto cell = is_null ? arrow::MakeNullScalar(type) : arrow::Scalar::Parse(type, *value);
    if (!cell.ok() || (!is_null && (*cell)->ToString() != value)) return std::nullopt;
    cells.push_back(*cell);
  }
  if (std::ranges::none_of(cells, &arrow::Scalar::is_valid)) return std::nullopt;
  return cells;
}

PartitionColumn make_column(const std::string& name, const std::vector<Value>& values) {
  for (const auto& type : {arrow::int64(), arrow::float64(), arrow::date32()}) {
    if (auto cells = parse_cells(values, type))
      return {arrow::field(name, type), std::move(*cells)};
  }
  arrow::util::InitializeUTF8();
  const bool is_text = std::ranges::all_of(
      values, [](const Value& value) { return arrow::util::ValidateUTF8(value.value_or("")); });
  PartitionColumn column{arrow::field(name, is_text ? arrow::utf8() : arrow::binary())};
  for (const Value& value : values) {
    column.cells.push_back(!value ? arrow::MakeNullScalar(arrow::binary())
                                  : std::make_shared<arrow::BinaryScalar>(*value));
  }
  return column;
}

}  // namespace

std::vector<PartitionColumn> find_partition_columns(std::span<const std::string> paths,
                                                    const std::optional<std::string>& output_path,
                                                    const std::vector<std::string>& stored) {
  std::vector<std::vector<Partition>> inputs;
  std::vector<std::string> names;
  for (const std::string& path : paths) {
    for (const Partition& partition : inputs.emplace_back(partitions_of(path))) {
      if (std::ranges::count(names, partition.name) == 0) names.push_back(partition.name);
    }
  }
  // The standard streams count as files in the working directory.
  const std::vector<Partition> output = partitions_of(output_path.value_or("-"));
  std::vector<PartitionColumn> columns;
  for (const std::string& name : names) {
    const bool is_stored = std::ranges::count(stored, name) > 0;
    std::vector<Value> values;
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      if (const Value* const value = value_in(inputs[input], name)) {
        values.push_back(*value);
      } else if (!is_stored) {
        throw lacking_partition_error(paths[input], name);
      }
    }
    const bool is_constant = std::ranges::count(values, values[0]) == std::ssize(values);
    if (const Value* const value = value_in(output, name)) {
      if (is_constant && values[0] == *value) continue;
      if (output_path) {
        throw Error(ErrorCode::bad_input,
                    "the inputs differ " + std::string(is_constant ? "from the output " : "") +
                        "in the partition column " + in_quotes(name) +
                        ", but the output's path would give all rows " +
                        in_quotes(value->value_or("null")) + "; write it outside that directory");
      }
    }
    if (!is_stored) columns.push_back(make_column(name, values));
  }
  return columns;
}

}  // namespace spillway::parquet_files
