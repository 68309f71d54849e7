// Parquet files through ArrowSorter, whose batches have the cells that cells.h describes.

#include "libsort/parquet/sort_parquet.h"

#include <arrow/c/bridge.h>
#include <malloc.h>

#include "libsort/base/machine.h"
#include "libsort/formats/arrow/owned.h"
#include "libsort/io/temp_directories.h"
#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/keys.h"
#include "libsort/parquet/memory_shares.h"
#include "libsort/parquet/options.h"
#include "libsort/parquet/output.h"
#include "libsort/parquet/page_pool.h"

namespace spillway {
namespace parquet_files {
namespace {

constexpr std::size_t kBudgetPerThread = 48 * kMiB;

// The headers of the pages tell whether those fit at all. Only then are some pages read, for the
// categories and for the longest row.
MemoryShares survey_pages(const FileSortOptions& options, Table& table, PagePool& pool,
                          ReadingNeeds needs, std::size_t budget_bytes, unsigned threads) {
  const std::size_t suspect_page_bytes =
      divide_memory(options, table, needs, budget_bytes, threads).sorter_bytes / 6;
  table.read_categories();
  if (needs.largest_page_bytes > suspect_page_bytes) {
    table.for_each_row_group([&](const Input& input, parquet::RowGroupReader& group) {
      needs.cover(input, group, suspect_page_bytes);
    });
  }
  pool.trim();
  return divide_memory(options, table, needs, budget_bytes, threads);
}

Stats sort(const FileSortOptions& options, std::span<const ArrowKey> named_keys) {
  check_options(options);
  const std::optional<FileStamp> replaced_input = stamp_if_input(options.output, options.inputs);
  if (options.output && !replaced_input) check_output_name(*options.output);
  const std::vector<std::string>& directories = options.settings.temp_directories;
  OutputLayout layout{.temp_directory =
                          directories.empty() ? default_temp_directory() : directories[0]};
  if (options.output_codec)
    layout.compression = parquet_compression(OutputCodec::choose(options.output_codec, ""));
  OutputFile file({.path = options.output,
                   .sync = options.fsync,
                   .replaced_input = replaced_input,
                   .temp_directory = layout.temp_directory});
  const std::size_t budget_bytes =
      options.settings.memory_bytes.value_or(Machine().free_memory_bytes() / 4);
  Workers workers(static_cast<unsigned>(std::clamp<std::size_t>(
                      options.settings.threads.value_or(Machine().cores()), 1,
                      std::max<std::size_t>(budget_bytes / kBudgetPerThread, 2))),
                  options.host.pool);

  ReadingNeeds needs;
  PagePool pool;
  Table table(options, layout.temp_directory, pool,
              [&](const Input& input, parquet::RowGroupReader& group) {
                needs.cover(input, group);
                if (options.on_progress)
                  options.on_progress({});  // The caller may cancel from there.
              });
  const Keys keys(table, find_keys(options, named_keys, table));
  const MemoryShares shares =
      survey_pages(options, table, pool, needs, budget_bytes, workers.count());
  ArrowSortOptions sorting{.keys = keys.sorter_keys(),
                           .distinct = options.unique,
                           .settings = options.settings,
                           .limit = options.limit,
                           .host = options.host};
  sorting.settings.memory_bytes = shares.sorter_bytes;
  sorting.settings.threads = workers.count();
  sorting.host.pool = &workers;
  columnar::Owned<ArrowSchema> schema;
  check(arrow::ExportSchema(*keys.schema(), &schema));
  ArrowSorter sorter(schema, sorting);
  const auto show_progress = [&] {
    if (options.on_progress) options.on_progress(sorter.progress());
  };

  table.read(workers, [&](arrow::ArrayVector cells) {
    columnar::Owned<ArrowArray> rows;
    check(arrow::ExportRecordBatch(*keys.make_batch(std::move(cells)), &rows));
    sorter.add(rows);
    show_progress();
  });
  pool.trim();
  malloc_trim(0);
  sorter.finish();
  layout.sorting_columns = keys.sorting_columns();
  layout.row_group_bytes = shares.row_group_bytes;
  Output output(file, table, layout);
  const auto next_batch = [&]() -> std::shared_ptr<arrow::RecordBatch> {
    ArrowArray rows;
    return sorter.next(&rows) ? checked(arrow::ImportRecordBatch(&rows, keys.schema())) : nullptr;
  };
  output.write(next_batch, workers, show_progress);
  workers.team().join();  // With no other thread left, no signal can be taken within the commit.
  const std::uint64_t written_bytes = output.commit();
  Stats stats = sorter.stats();
  stats.counters["BYTES_READ"] = table.stored_bytes();
  stats.counters["BYTES_WRITTEN"] = written_bytes;
  return stats;
}

}  // namespace

Stats sort_by_keys(const FileSortOptions& options, std::span<const ArrowKey> keys) {
  return call_arrow([&] { return sort(options, keys); },
                    [](const std::string& cause) {
                      return Error(ErrorCode::bad_input, "cannot sort as Parquet: " + cause);
                    });
}

}  // namespace parquet_files

Stats sort_parquet_files(const FileSortOptions& options) {
  return parquet_files::sort_by_keys(options, {});
}

}  // namespace spillway
