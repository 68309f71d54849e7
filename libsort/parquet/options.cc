#include "libsort/parquet/options.h"

#include <arrow/type_traits.h>

#include "libsort/api/files/compile.h"
#include "libsort/base/errors.h"

namespace spillway::parquet_files {
namespace {

// A type in --by is allowed where it says what the column has anyway.
bool has_type(const arrow::DataType& type, ColumnSpec::Type stated) {
  const arrow::Type::type id = type.id();
  if (id == arrow::Type::DICTIONARY)
    return has_type(*static_cast<const arrow::DictionaryType&>(type).value_type(), stated);
  switch (stated) {
    case ColumnSpec::Type::number:
      return arrow::is_numeric(id) || arrow::is_decimal(id);
    case ColumnSpec::Type::date:
      return arrow::is_temporal(id);
    case ColumnSpec::Type::text:
      return arrow::is_base_binary_like(id) || arrow::is_binary_view_like(id);
    default:
      return false;
  }
}

std::size_t find_place(const ColumnSpec& spec, const std::vector<std::string>& names) {
  if (!spec.is_numbered()) return find_named_column(spec, names);
  const auto [first, last] = spec.numbers();
  if (first != 0 && first == last && first <= names.size()) return first - 1;
  throw UsageError("there is no column " + in_quotes(spec.column) +
                   "; give a name, or a number from 1 to " + std::to_string(names.size()));
}

}  // namespace

void check_options(const FileSortOptions& options) {
  const std::pair<bool, std::string_view> refused[] = {
      {options.ordering.find_first_not_of('r') != std::string::npos,
       "an ordering option other than -r"},
      {!options.keys.empty(), "-k"},
      {options.field_separator.has_value(), "-t"},
      {options.zero_terminated, "-z"},
      {options.record_size != 0 || options.key_size != 0, "--record-size"},
      {options.csv, "--csv"},
      {options.jsonl, "--jsonl"},
      {options.record_start.has_value(), "--record-start"},
      {options.preset.has_value(), "--preset"},
      {!options.comments.empty(), "--comment"},
      {options.header.has_value(), "--header"},
      {!options.per.empty(), "--per"},
      {options.decimal_mark.has_value(), "a decimal mark"},
      {options.date_format.has_value(), "--date-format"},
      {!result_option(options).empty(), result_option(options)},
      {options.seed.has_value(), "--seed"},
      {options.join.has_value(), "a join"},
      {options.debug, "--debug"},
      {options.input_codec.has_value(), "--input-codec"},
      {options.shards || options.shard_size, "cutting into shards"},
      {options.resume.has_value(), "--resume"},
      {options.compress_program.has_value(), "--compress-program"}};
  for (const auto& [is_given, option] : refused) {
    if (is_given)
      throw UsageError(std::string(option) +
                       " does not apply to Parquet, which takes --by, -r, -u and --limit");
  }
  if (options.inputs.empty()) throw UsageError("there is no input");
}

std::vector<ArrowKey> find_keys(const FileSortOptions& options, const arrow::Schema& schema) {
  const std::vector<std::string> names = schema.field_names();
  const bool reverses = !options.ordering.empty();
  std::vector<ArrowKey> keys;
  for (const std::string& text : options.by) {
    const ColumnSpec spec = parse_column(text);
    const std::size_t place = find_place(spec, names);
    const arrow::DataType& type = *schema.field(static_cast<int>(place))->type();
    if (spec.has_type && (!has_type(type, spec.type) || !spec.date_format.empty())) {
      throw UsageError("column " + in_quotes(names[place]) + " is ordered by its own type, " +
                       type.ToString() + "; leave the type out of --by");
    }
    keys.push_back({place, {.descending = spec.descending != reverses}});
  }
  for (std::size_t place = 0; options.by.empty() && place < names.size(); ++place)
    keys.push_back({place, {.descending = reverses}});
  return keys;
}

}  // namespace spillway::parquet_files
