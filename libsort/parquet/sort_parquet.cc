#include "libsort/parquet/sort_parquet.h"

#include "libsort/base/errors.h"
#include "libsort/parquet/cell_sort.h"
#include "libsort/parquet/inspect.h"
#include "libsort/parquet/table_sink.h"
#include "libsort/parquet/table_view.h"
#include "libsort/query/option_table.h"

namespace spillway {
namespace parquet_files {

const ParquetPart* parquet_part() {
  static constexpr ParquetPart kPart{open_table_view, make_table_sink, inspect_table};
  return &kPart;
}

Stats sort_by_keys(const FileSortOptions& options, std::span<const ArrowKey> keys) {
  FileSortOptions with_part = options;
  with_part.parquet = parquet_part();
  const JobFormats job = settle_formats(with_part);
  check_parts(with_part, job);
  if (only_reorders_cells(with_part, job)) return sort_cells(with_part, job, keys);
  if (std::ranges::any_of(keys, [](const ArrowKey& key) { return key.order.nulls_first; }))
    throw UsageError(
        "missing values always go last, except in a plain sort from Parquet to Parquet");
  return sort_request(compile_request(with_part, job));
}

Stats sort_sample(const FileSortOptions& options) {
  const JobFormats whole = settle_formats(options);
  const std::size_t side = whole.inputs[0].format == TableFormat::parquet ? 0 : 1;
  FileSortOptions sample = options;
  for (const FileOption& row : file_options()) {
    if (row.group != "Resources" && row.option.name != "output" &&
        row.option.name != "output-codec" && row.option.name != "unique")
      row.reset_in(sample);
  }
  sample.parquet = parquet_part();
  for (const auto* const columns : {&options.partition_by, &options.cluster_by, &options.per})
    sample.by.insert(sample.by.end(), columns->begin(), columns->end());
  for (const std::string& column : summarises(options) ? std::vector<std::string>() : options.by) {
    const std::size_t equals = whole.inputs.size() > 1 ? column.find('=') : std::string::npos;
    sample.by.push_back(side == 0 ? column.substr(0, equals) : column.substr(equals + 1));
  }
  if (options.per.empty() && !summarises(options)) sample.limit = options.limit;
  return sort_sample_of_cells(sample, settle_formats(sample, {whole.inputs.at(side)}));
}

}  // namespace parquet_files

Stats sort_parquet_files(const FileSortOptions& options) {
  return parquet_files::sort_by_keys(options, {});
}

}  // namespace spillway
