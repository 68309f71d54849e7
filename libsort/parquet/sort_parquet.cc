// Parquet files through ArrowSorter, whose batches have the cells that cells.h describes.

#include "libsort/parquet/sort_parquet.h"

#include <arrow/c/bridge.h>
#include <malloc.h>

#include "libsort/base/machine.h"
#include "libsort/formats/arrow/owned.h"
#include "libsort/io/temp_directories.h"
#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/lone_groups.h"
#include "libsort/parquet/memory_shares.h"
#include "libsort/parquet/options.h"
#include "libsort/parquet/output.h"
#include "libsort/parquet/page_pool.h"

namespace spillway {
namespace parquet_files {
namespace {

constexpr std::size_t kBudgetPerThread = 48 * kMiB;

// The headers of the pages tell whether those fit at all. Only then are some pages read, for the
// dictionaries and for the longest row.
MemoryShares survey_pages(const FileSortOptions& options, Table& table, PagePool& pool,
                          ReadingNeeds needs, std::size_t budget_bytes, unsigned threads) {
  const std::size_t suspect_page_bytes =
      divide_memory(options, table, needs, budget_bytes, threads).sorter_bytes / 6;
  table.read_dictionaries();
  if (needs.largest_page_bytes > suspect_page_bytes) {
    table.for_each_row_group([&](const Input& input, parquet::RowGroupReader& group) {
      needs.cover(input, group, suspect_page_bytes);
    });
  }
  pool.trim(0);
  return divide_memory(options, table, needs, budget_bytes, threads);
}

// Those of a limit or of -u are not known to be in the result, and another codec needs new pages.
std::vector<LoneGroup> choose_copies(const FileSortOptions& options, const Table& table,
                                     const Keys& keys, Workers& workers, std::size_t memory_bytes) {
  if (options.unique || options.limit || options.output_codec) return {};
  return find_lone_groups(table, keys, workers, memory_bytes, [&] {
    if (options.on_progress) options.on_progress({});
  });
}

// Writes the sorter's rows, with the copies in their places among them.
void write_rows(ArrowSorter& sorter, const Keys& keys, std::span<const LoneGroup> copies,
                const Table& table, Output& output, const std::function<void()>& between_steps) {
  std::shared_ptr<arrow::RecordBatch> unwritten;
  std::int64_t wanted_rows = 0;
  const auto next_batch = [&]() -> std::shared_ptr<arrow::RecordBatch> {
    if (wanted_rows == 0) return nullptr;
    if (ArrowArray rows; !unwritten && sorter.next(&rows))
      unwritten = checked(arrow::ImportRecordBatch(&rows, keys.schema()));
    if (!unwritten) return nullptr;
    const std::int64_t count = std::min(wanted_rows, unwritten->num_rows());
    wanted_rows -= count;
    if (count == unwritten->num_rows()) return std::exchange(unwritten, nullptr);
    return std::exchange(unwritten, unwritten->Slice(count))->Slice(0, count);
  };
  OpenInput open(table);
  for (const auto& [place, rows, rows_before] : copies) {
    wanted_rows = rows_before;
    if (wanted_rows > 0) output.write(next_batch, between_steps);
    output.copy(open(place.first), place.second);
    between_steps();
  }
  wanted_rows = INT64_MAX;
  output.write(next_batch, between_steps);
}

// For `plan`: only the first rows are sorted, on one thread, in a buffer that they overflow.
class Sampling {
 public:
  void shrink(ArrowSortOptions& sorting) const {
    Settings& settings = sorting.settings;
    settings.memory_bytes = 256 * kMiB;
    settings.buffer_bytes = kBufferBytes;
    settings.spill_percent = 1;
    settings.threads = 1;
    settings.may_compress_spills = settings.compress_spills;
    settings.direct_spills = settings.may_bypass_cache = false;
    settings.merge_factor.reset();
    settings.record_percent.reset();
    settings.temp_directories.clear();
    settings.emulated_disks.clear();
  }
  static bool wants_more(const ArrowSorter& sorter) {
    return sorter.progress().done_bytes < 6 * kBufferBytes;
  }

  // The sorter's own phases would leave out the last row group.
  void end_phase(const char* name) {
    const double now = process_cpu_seconds();
    phases.push_back({.name = name, .cpu_seconds = now - std::exchange(cpu_seconds_, now)});
  }

  static constexpr std::size_t kBufferBytes = 4 * kMiB;
  std::vector<PhaseStats> phases;

 private:
  double cpu_seconds_ = 0;
};

Stats sort(const FileSortOptions& options, std::span<const ArrowKey> named_keys,
           Sampling* sampling) {
  check_options(options);
  const std::optional<FileStamp> replaced_input = stamp_if_input(options.output, options.inputs);
  if (options.output && !replaced_input) check_output_name(*options.output);
  const std::vector<std::string>& directories = options.settings.temp_directories;
  OutputLayout layout{.temp_directory = directories.empty() || sampling ? default_temp_directory()
                                                                        : directories[0]};
  if (options.output_codec)
    layout.compression = parquet_compression(OutputCodec::choose(options.output_codec, ""));
  OutputFile file({.path = options.output,
                   .sync = options.fsync,
                   .replaced_input = replaced_input,
                   .temp_directory = layout.temp_directory});
  const std::size_t budget_bytes =
      options.settings.memory_bytes.value_or(Machine().free_memory_bytes() / 4);
  const auto threads = static_cast<unsigned>(
      std::clamp<std::size_t>(options.settings.threads.value_or(Machine().cores()), 1,
                              std::max<std::size_t>(budget_bytes / kBudgetPerThread, 2)));
  Workers workers(sampling ? 1 : threads, options.host.pool);

  std::uint64_t all_rows = 0;
  ReadingNeeds needs;
  PagePool pool;
  Table table(options, layout.temp_directory, pool,
              [&](const Input& input, parquet::RowGroupReader& group) {
                needs.cover(input, group);
                all_rows += group.metadata()->num_rows();
                if (options.on_progress)
                  options.on_progress({});  // The caller may cancel from there.
              });
  const std::vector<ArrowKey> key_columns = find_keys(options, named_keys, table);
  const MemoryShares shares = survey_pages(options, table, pool, needs, budget_bytes, threads);
  pool.trim(shares.spare_page_bytes);
  const Keys keys(table, key_columns);
  std::vector<LoneGroup> copies =
      choose_copies(options, table, keys, workers, shares.sorter_bytes / 4);
  std::set<RowGroupPlace> copied_places;
  std::uint64_t copied_rows = 0;
  for (const LoneGroup& copy : copies) {
    copied_places.insert(copy.place);
    copied_rows += copy.rows;
  }
  ArrowSortOptions sorting{.keys = keys.sorter_keys(),
                           .distinct = options.unique,
                           .settings = options.settings,
                           .limit = options.limit,
                           .host = options.host};
  sorting.settings.memory_bytes = shares.sorter_bytes;
  sorting.settings.threads = workers.count();
  sorting.host.pool = &workers;
  if (sampling) {
    sampling->shrink(sorting);
    sampling->end_phase("start");
    copies.clear();
  }
  columnar::Owned<ArrowSchema> schema;
  check(arrow::ExportSchema(*keys.schema(), &schema));
  ArrowSorter sorter(schema, sorting);
  const auto show_progress = [&] {
    if (options.on_progress) options.on_progress(sorter.progress());
  };

  table.read(workers, copied_places, [&](arrow::ArrayVector cells) {
    columnar::Owned<ArrowArray> rows;
    check(arrow::ExportRecordBatch(*keys.make_batch(std::move(cells)), &rows));
    sorter.add(rows);
    show_progress();
    return !sampling || Sampling::wants_more(sorter);
  });
  pool.trim(shares.spare_page_bytes);
  malloc_trim(0);
  sorter.finish();
  if (sampling) sampling->end_phase("collect");
  layout.sorting_columns = keys.sorting_columns();
  layout.row_group_bytes = shares.row_group_bytes;
  Output output(file, table, workers, layout);
  write_rows(sorter, keys, copies, table, output, show_progress);
  workers.team().join();  // With no other thread left, no signal can be taken within the commit.
  const std::uint64_t written_bytes = output.commit();
  Stats stats = sorter.stats();
  for (const char* const name :
       {"MAP_INPUT_RECORDS", "MAP_OUTPUT_RECORDS", "REDUCE_OUTPUT_RECORDS", "COPIED_RECORDS"})
    stats.counters[name] += sampling ? 0 : copied_rows;
  if (sampling) {
    sampling->end_phase("output");
    stats.phases = sampling->phases;
    stats.counters.insert({{"ALL_RECORDS", all_rows},
                           {"UNCOPIED_RECORDS", all_rows - copied_rows},
                           {"BUDGET_BYTES", budget_bytes},
                           {"SORTER_BYTES", shares.sorter_bytes},
                           {"BUFFER_BYTES", Sampling::kBufferBytes},
                           {"THREADS", threads}});
  }
  stats.counters["BYTES_READ"] = table.stored_bytes();
  stats.counters["BYTES_WRITTEN"] = written_bytes;
  return stats;
}

Stats try_sort(const FileSortOptions& options, std::span<const ArrowKey> keys, Sampling* sampling) {
  return call_arrow([&] { return sort(options, keys, sampling); },
                    [](const std::string& cause) {
                      return Error(ErrorCode::bad_input, "cannot sort as Parquet: " + cause);
                    });
}

}  // namespace

Stats sort_by_keys(const FileSortOptions& options, std::span<const ArrowKey> keys) {
  return try_sort(options, keys, nullptr);
}

Stats sort_sample(const FileSortOptions& options) {
  Sampling sampling;
  return try_sort(options, {}, &sampling);
}

}  // namespace parquet_files

Stats sort_parquet_files(const FileSortOptions& options) {
  return parquet_files::sort_by_keys(options, {});
}

}  // namespace spillway
