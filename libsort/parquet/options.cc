#include "libsort/parquet/options.h"

#include <arrow/type_traits.h>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/io/codec_files.h"
#include "libsort/io/output_names.h"
#include "libsort/query/compile.h"
#include "libsort/query/option_table.h"

namespace spillway::parquet_files {
namespace {

// The signature and a page's first field.
constexpr std::string_view kParquetHead{"PAR1\x15\0", 6};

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

ArrowKey parse_key(const std::string& text, const arrow::Schema& schema) {
  const ColumnSpec spec = parse_column(text);
  const std::size_t place = find_place(spec, schema.field_names());
  const arrow::Field& field = *schema.field(static_cast<int>(place));
  if (spec.has_type && (!has_type(*field.type(), spec.type) || !spec.date_format.empty())) {
    throw UsageError("column " + in_quotes(field.name()) + " is ordered by its own type, " +
                     field.type()->ToString() + "; leave the type out of --by");
  }
  return {place, {.descending = spec.descending}};
}

ArrowKey find_named_key(const ArrowKey& key, const arrow::Schema& schema) {
  if (const auto* const place = std::get_if<std::size_t>(&key.column)) {
    if (*place < schema.fields().size()) return key;
    throw UsageError("there is no column " + std::to_string(*place) + "; they count from 0 to " +
                     std::to_string(schema.num_fields() - 1));
  }
  const auto& name = std::get<std::string>(key.column);
  if (const int place = schema.GetFieldIndex(name); place >= 0)
    return {static_cast<std::size_t>(place), key.order};
  const ArrowKey parsed = parse_key(name, schema);
  return {parsed.column, {parsed.order.descending || key.order.descending, key.order.nulls_first}};
}

}  // namespace

void check_options(const FileSortOptions& options) {
  if (const FileOption* const row = first_option_without(FileOption::for_parquet, options)) {
    throw UsageError((options.join ? "a join" : row->spelling()) +
                     " does not apply to Parquet, which takes --by, -r, -u and --limit");
  }
  if (options.ordering.find_first_not_of('r') != std::string::npos)
    throw UsageError("unknown ordering " + in_quotes(options.ordering));
  if (options.inputs.empty()) throw UsageError("there is no input");
}

void check_output_name(const std::string& path) {
  refuse_misleading_name(path, kParquetHead);
  if (codec_for_file(path).id == 0) return;
  throw UsageError("the result is a Parquet file, but the name " + in_quotes(path) +
                   " says otherwise; end it with .parquet, and choose a codec with --output-codec");
}

std::vector<ArrowKey> find_keys(const FileSortOptions& options, std::span<const ArrowKey> named,
                                const Table& table) {
  const arrow::Schema schema(table.fields());
  std::vector<ArrowKey> keys;
  for (const ArrowKey& key : named) keys.push_back(find_named_key(key, schema));
  for (const std::string& text : options.by) keys.push_back(parse_key(text, schema));
  if (keys.empty()) {
    // Labels only name the rows, and would make each of them unique.
    const std::size_t columns = table.fields().size() - (table.has_labels() ? 1 : 0);
    for (std::size_t place = 0; place < columns; ++place) keys.push_back({place});
  }
  for (ArrowKey& key : keys) {
    table.check_key(std::get<std::size_t>(key.column));
    key.order.descending ^= !options.ordering.empty();
  }
  return keys;
}

}  // namespace spillway::parquet_files
