#include "libsort/parquet/partitions.h"

#include <arrow/util/uri.h>
#include <arrow/util/utf8.h>

#include <filesystem>

#include "libsort/parquet/arrow_calls.h"

namespace spillway::parquet_files {
namespace {

constexpr std::string_view kHiveNull = "__HIVE_DEFAULT_PARTITION__";

struct Partition {
  std::string name;
  std::string value;
};

// The path is made absolute, so that the result does not depend on the working directory.
std::vector<Partition> partitions_of(const std::string& path) {
  std::error_code failure;
  const std::filesystem::path whole = std::filesystem::absolute(path, failure);
  if (failure) throw path_failure("cannot find", path, failure.value());
  std::vector<Partition> partitions;
  for (const std::filesystem::path& directory : whole.lexically_normal().parent_path()) {
    const std::string& text = directory.native();
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos) continue;
    Partition partition{arrow::util::UriUnescape(text.substr(0, equals)),
                        arrow::util::UriUnescape(text.substr(equals + 1))};
    std::erase_if(partitions, [&](const Partition& outer) { return outer.name == partition.name; });
    partitions.push_back(std::move(partition));
  }
  return partitions;
}

const std::string* value_in(const std::vector<Partition>& partitions, const std::string& name) {
  const auto found = std::ranges::find(partitions, name, &Partition::name);
  return found == partitions.end() ? nullptr : &found->value;
}

// Nothing unless the type spells every value as the paths do, so 007 is no integer. DuckDB has
// written nulls as NULL, which among strings may as well be that word.
std::optional<arrow::ScalarVector> parse_cells(const std::vector<std::string>& values,
                                               const std::shared_ptr<arrow::DataType>& type) {
  arrow::ScalarVector cells;
  for (const std::string& value : values) {
    const bool is_null = value == kHiveNull || value == "NULL";
    const auto cell = is_null ? arrow::MakeNullScalar(type) : arrow::Scalar::Parse(type, value);
    if (!cell.ok() || (!is_null && (*cell)->ToString() != value)) return std::nullopt;
    cells.push_back(*cell);
  }
  if (std::ranges::none_of(cells, &arrow::Scalar::is_valid)) return std::nullopt;
  return cells;
}

PartitionColumn make_column(const std::string& name, const std::vector<std::string>& values) {
  for (const auto& type : {arrow::int64(), arrow::float64(), arrow::date32()}) {
    if (auto cells = parse_cells(values, type))
      return {arrow::field(name, type), std::move(*cells)};
  }
  arrow::util::InitializeUTF8();
  const bool is_text = std::ranges::all_of(
      values, [](std::string_view value) { return arrow::util::ValidateUTF8(value); });
  PartitionColumn column{arrow::field(name, is_text ? arrow::utf8() : arrow::binary())};
  for (const std::string& value : values) {
    column.cells.push_back(value == kHiveNull ? arrow::MakeNullScalar(arrow::binary())
                                              : std::make_shared<arrow::BinaryScalar>(value));
  }
  return column;
}

}  // namespace

std::vector<PartitionColumn> find_partition_columns(const FileSortOptions& options,
                                                    const std::vector<std::string>& stored) {
  std::vector<std::vector<Partition>> inputs;
  std::vector<std::string> names;
  for (const std::string& path : options.inputs) {
    for (const Partition& partition : inputs.emplace_back(partitions_of(path))) {
      if (std::ranges::count(names, partition.name) == 0) names.push_back(partition.name);
    }
  }
  // The standard streams count as files in the working directory.
  const std::vector<Partition> output = partitions_of(options.output.value_or("-"));
  std::vector<PartitionColumn> columns;
  for (const std::string& name : names) {
    const bool is_stored = std::ranges::count(stored, name) > 0;
    std::vector<std::string> values;
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      if (const std::string* const value = value_in(inputs[input], name)) {
        values.push_back(*value);
      } else if (!is_stored) {
        throw Error(ErrorCode::bad_input, "the path " + in_quotes(options.inputs[input]) +
                                              " lacks the partition column " + in_quotes(name) +
                                              ", which other inputs have; sort them apart");
      }
    }
    const bool is_constant = std::ranges::count(values, values[0]) == std::ssize(values);
    if (const std::string* const value = value_in(output, name)) {
      if (is_constant && values[0] == *value) continue;
      if (options.output) {
        throw Error(ErrorCode::bad_input,
                    "the inputs differ " + std::string(is_constant ? "from the output " : "") +
                        "in the partition column " + in_quotes(name) +
                        ", but the output's path would give all rows " + in_quotes(*value) +
                        "; write it outside that directory");
      }
    }
    if (!is_stored) columns.push_back(make_column(name, values));
  }
  return columns;
}

}  // namespace spillway::parquet_files
