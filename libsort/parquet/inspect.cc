#include "libsort/parquet/inspect.h"

#include "libsort/base/errors.h"
#include "libsort/parquet/table_view.h"

namespace spillway::parquet_files {
namespace {

constexpr std::size_t kMostListedRowGroups = 10;

std::string describe(const Column& column) {
  const LeafStyle& style = *column.styles[0];
  std::string text =
      "column " + in_quotes(column.name()) + ": " + in_quotes(column.field->type()->ToString());
  if (column.node->is_required()) text += ", never null";
  if (style.codec) text += ", " + arrow::util::Codec::GetCodecAsString(*style.codec);
  return text + (style.has_bloom_filter ? ", bloom filters\n" : "\n");
}

std::string describe(const parquet::RowGroupMetaData& group) {
  std::int64_t stored_bytes = 0;
  for (int leaf = 0; leaf < group.num_columns(); ++leaf)
    stored_bytes += group.ColumnChunk(leaf)->total_compressed_size();
  std::string text = std::to_string(group.num_rows()) + " rows in " + format_bytes(stored_bytes);
  if (group.ColumnChunk(0)->GetOffsetIndexLocation()) text += ", with page indexes";
  const char* before = ", sorted by ";
  for (const parquet::SortingColumn& key : group.sorting_columns()) {
    if (key.column_idx < 0 || key.column_idx >= group.num_columns())
      throw parquet::ParquetException("a row group is sorted by a column that it lacks");
    text += std::exchange(before, " and ") +
            in_quotes(group.schema()->Column(key.column_idx)->path()->ToDotString()) +
            (key.descending ? " descending" : "");
  }
  return text + '\n';
}

}  // namespace

void inspect_table(const std::vector<std::string>& paths, ByteSink& report) {
  const Table table(table_options({}, {paths}), *arrow::system_memory_pool());
  report.write("format: parquet\nfiles: " + std::to_string(paths.size()) + "\nsize: " +
               format_bytes(table.stored_bytes()) + "\nrows: " + std::to_string(table.row_count()) +
               "\nwriter: " + in_quotes(table.open(0)->metadata().created_by()) + '\n');
  for (const Column& column : table.schema().columns()) report.write(describe(column));
  std::size_t row_groups = 0;
  table.for_each_row_group([&](const Input& input, parquet::RowGroupReader& group,
                               std::span<const LeafSource> /*sources*/) {
    if (++row_groups <= kMostListedRowGroups)
      report.write("row group " + std::to_string(row_groups) + ": " + describe(*group.metadata()));
    for (int leaf = 0; leaf < group.metadata()->num_columns(); ++leaf)
      scan_cells(input, group, leaf);
  });
  report.write("row groups: " + std::to_string(row_groups) +
               "\npages: all are decoded, and match the checksums that they have\n");
}

}  // namespace spillway::parquet_files
