#include "libsort/parquet/partitions.h"

#include <arrow/util/utf8.h>

#include <filesystem>

#include "libsort/base/errors.h"
#include "libsort/parquet/cell_arrays.h"
#include "libsort/parquet/value_text.h"

namespace spillway::parquet_files {
namespace {

// The path is made absolute, so that the result does not depend on the working directory.
std::vector<Partition> partitions_above(const std::string& path) {
  std::error_code failure;
  const std::filesystem::path whole = std::filesystem::absolute(path, failure);
  if (failure) throw path_failure("cannot find", path, failure.value());
  return partitions_in(whole.lexically_normal().native());
}

std::optional<Partition> named(const std::vector<Partition>& partitions, const std::string& name) {
  const auto found = std::ranges::find(partitions, name, &Partition::name);
  return found == partitions.end() ? std::nullopt : std::optional(*found);
}

// DuckDB has written nulls as NULL, which among strings may as well be that word.
bool is_null(const Partition& partition, const ValueText& text) {
  return !partition.value || (partition.value == "NULL" && !text.is_string());
}

// So 007 is no integer. Writers differ in whether a whole float has ".0".
bool spells_all(const Column& column, std::span<const std::string> values) {
  const FileSchema schema({column});
  const ValueText text(*schema.leaves().Column(0));
  std::string room;
  return std::ranges::all_of(values, [&](const std::string& value) {
    std::string printed;
    if (const std::optional<std::string_view> bytes = text.parse(value, room))
      text.print(*bytes, printed);
    return !value.empty() && (printed == value || printed == value + ".0");
  });
}

Column column_for(const std::string& name, std::span<const std::optional<Partition>> partitions) {
  std::vector<std::string> values;
  for (const std::optional<Partition>& partition : partitions) {
    if (partition && partition->value.value_or("NULL") != "NULL")
      values.push_back(partition->value.value_or(""));
  }
  if (!values.empty()) {
    const auto places = static_cast<int>(values[0].size() -
                                         std::min(values[0].find('.'), values[0].size() - 1) - 1);
    const auto micro = arrow::TimeUnit::MICRO;
    for (const auto& type : {arrow::int64(), arrow::float64(), arrow::date32(), arrow::boolean(),
                             arrow::timestamp(micro), arrow::timestamp(micro, "UTC"),
                             arrow::decimal128(NumberType::kMostDigits,
                                               std::clamp(places, 1, NumberType::kMostDigits))}) {
      if (Column column = Column::of(arrow::field(name, type));
          spells_all(column, values) && (places > 0 || !arrow::is_decimal(type->id())))
        return column;
    }
  }
  arrow::util::InitializeUTF8();
  const bool is_text = std::ranges::all_of(
      values, [](std::string_view value) { return arrow::util::ValidateUTF8(value); });
  return Column::of(arrow::field(name, is_text ? arrow::utf8() : arrow::binary()));
}

}  // namespace

std::vector<PartitionColumn> find_partition_columns(const InputList& inputs,
                                                    const std::optional<std::string>& output_path,
                                                    std::span<const Column> stored) {
  std::vector<std::vector<Partition>> by_input;
  std::vector<std::string> names;
  for (std::size_t input = 0; input < inputs.paths.size(); ++input) {
    for (const Partition& partition :
         by_input.emplace_back(inputs.is_side ? inputs.partitions_of(input)
                                              : partitions_above(inputs.paths[input]))) {
      if (std::ranges::count(names, partition.name) == 0) names.push_back(partition.name);
    }
  }
  // The standard streams count as files in the working directory.
  const std::vector<Partition> output =
      inputs.is_side ? std::vector<Partition>() : partitions_above(output_path.value_or("-"));
  std::vector<PartitionColumn> columns;
  for (const std::string& name : names) {
    const std::size_t place = std::ranges::find(stored, name, &Column::name) - stored.begin();
    const std::optional<Partition> kept = named(output, name);
    std::vector<std::optional<Partition>> values;
    bool is_kept = true;
    for (std::size_t input = 0; input < by_input.size(); ++input) {
      const std::optional<Partition>& value = values.emplace_back(named(by_input[input], name));
      if (!value && place == stored.size())
        throw lacking_partition_error(inputs.paths[input], name);
      is_kept &= !value || value == kept;
    }
    if (kept && !is_kept && output_path) {
      const bool is_constant = std::ranges::count(values, values[0]) == std::ssize(values);
      throw Error(ErrorCode::bad_input, "the inputs differ " +
                                            std::string(is_constant ? "from the output " : "") +
                                            "in the partition column " + in_quotes(name) +
                                            ", but the output's path would give all rows " +
                                            in_quotes(kept->value.value_or("null")) +
                                            "; write it outside that directory");
    }
    if (place < stored.size()) {
      columns.push_back({place, std::nullopt, std::move(values)});
    } else if (!is_kept) {
      Column column = column_for(name, values);
      columns.push_back({place, std::move(column), std::move(values)});
    }
  }
  return columns;
}

std::shared_ptr<arrow::Array> repeat_cell(const Partition& partition,
                                          const parquet::ColumnDescriptor& leaf,
                                          std::int64_t rows) {
  const ValueText text(leaf);
  const std::string written = partition.value.value_or("");
  std::string room;
  // A path has the bytes of a binary as they are.
  const bool is_raw =
      leaf.physical_type() == parquet::Type::BYTE_ARRAY && leaf.logical_type()->is_none();
  const std::optional<std::string_view> value =
      is_raw && !written.starts_with("\\x") ? std::string_view(written) : text.parse(written, room);
  if (leaf.path()->ToDotVector().size() > 1 || !is_flat(leaf) ||
      (!value && !is_null(partition, text))) {
    throw parquet::ParquetException(
        "its path has " + in_quotes(written) + " for the column " + in_quotes(partition.name) +
        ", which other inputs store in another type; correct the path, or sort them apart");
  }
  CellBuilder builder(leaf);
  const Entry entry =
      value && !is_null(partition, text) ? Entry{builder.defined(), 0, *value} : Entry();
  for (; rows > 0; --rows, builder.end_cell()) builder.add(entry);
  return builder.finish();
}

}  // namespace spillway::parquet_files
