#include "libsort/parquet/sort_keys.h"

#include <arrow/c/bridge.h>

#include "libsort/base/errors.h"
#include "libsort/formats/arrow/owned.h"
#include "libsort/formats/arrow/spelt_key.h"
#include "libsort/parquet/arrow_calls.h"

namespace spillway::parquet_files {
namespace {

// Only the top-level types matter, and a nested one may be deeper than a sorter would take.
columnar::Field root_of(const FileSchema& schema) {
  arrow::FieldVector fields = schema.fields();
  for (auto& field : fields) {
    if (field->type()->num_fields() > 0 || field->type()->id() == arrow::Type::EXTENSION)
      field = field->WithType(arrow::struct_({}));
  }
  columnar::Owned<ArrowSchema> exported;
  check(arrow::ExportSchema(arrow::Schema(std::move(fields)), &exported));
  return columnar::import_field(exported);
}

std::size_t place_of(const ArrowKey& key) { return std::get<std::size_t>(key.column); }

}  // namespace

SortKeys::SortKeys(const Table& table, const RecordOptions& options,
                   std::span<const ArrowKey> named) {
  const FileSchema& schema = table.schema();
  const columnar::Field root = root_of(schema);
  const TableOrdering& ordering = options.table;
  const bool is_reversed = options.ordering.global_letters.has('r');
  std::vector<ArrowKey> keys;
  for (const ColumnSpec& spec :
       std::span(ordering.columns).first(ordering.columns.size() - named.size()))
    keys.push_back({columnar::find_spelt_column(spec, root), {.descending = spec.descending}});
  for (const ArrowKey& key : named) {
    keys.push_back(columnar::resolve_spelt_key(key, root));
    keys.back().order.descending ^= is_reversed;
    if (place_of(keys.back()) < schema.columns().size()) continue;
    throw UsageError("there is no column " + std::to_string(place_of(key)) +
                     "; they count from 0 to " + std::to_string(schema.columns().size() - 1));
  }
  // Labels only name the rows, and would make each of them unique.
  for (std::size_t place = 0;
       ordering.columns.empty() && place + (table.has_labels() ? 1 : 0) < schema.columns().size();
       ++place)
    keys.push_back({place, {.descending = is_reversed}});

  bool is_standard = ordering.cluster_columns == 0;
  for (std::size_t number = 0; number < keys.size(); ++number) {
    const ArrowKey& key = keys[number];
    if (number < ordering.partition_columns) {
      partitions.push_back(key);
      layout.partition_columns.push_back(place_of(key));
      continue;
    }
    if (std::ranges::count(layout.partition_columns, place_of(key)) == 0)
      table.check_key(place_of(key));
    (number < ordering.partition_columns + ordering.cluster_columns ? clustered : others)
        .push_back(key);
    if (number < ordering.group_columns || ordering.group_columns == 0)
      layout.key_columns.push_back(place_of(key));
    is_standard &= schema.has_standard_order(place_of(key));
    if (is_standard)
      layout.order.push_back({place_of(key), key.order.descending, key.order.nulls_first});
  }
  layout.key_values = &table.key_values();
}

}  // namespace spillway::parquet_files
