// Parquet files through ArrowSorter. Reading ends before writing begins, so Arrow's library needs
// the larger of their two shares of the budget, and the sorter has the rest.

#include <arrow/c/bridge.h>
#include <arrow/memory_pool.h>
#include <arrow/util/thread_pool.h>
#include <malloc.h>

#include "libsort/base/machine.h"
#include "libsort/base/meter.h"
#include "libsort/columnar/owned.h"
#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/options.h"
#include "libsort/parquet/output.h"

namespace spillway {
namespace parquet_files {
namespace {

constexpr std::size_t kLeastSorterBytes = 8 * kMiB;
constexpr std::size_t kBudgetPerThread = 32 * kMiB;
constexpr std::size_t kLeastRowGroupBytes = 4 * kMiB;
constexpr std::size_t kMostRowGroupBytes = 256 * kMiB;
// A column that goes through as codes has all its values in the dictionary of every row group.
constexpr std::int64_t kMostCodedBytes = 32 * kKiB;
// The code of Arrow's that has not run yet, gaps in the heap, and the batch between the two
// libraries.
constexpr std::size_t kLaterBytes = 16 * kMiB;

struct Survey {
  Decoding decoding;
  std::size_t reading_bytes = 0;
  std::uint64_t stored_bytes = 0;
};

// Files are opened one at a time, as there may be thousands.
Survey survey_inputs(const FileSortOptions& options, const Input& first, arrow::MemoryPool& pool) {
  Survey survey;
  Input::Int96Needs needs;
  std::vector<std::int64_t> dictionary_bytes(first.metadata().num_columns());
  for (const std::string& path : options.inputs) {
    Input input(path, pool, false);
    if (!input.metadata().schema()->Equals(*first.metadata().schema()) ||
        !input.schema()->Equals(*first.schema())) {
      throw Error(ErrorCode::bad_input,
                  input.name() + " has another schema than " + first.name() +
                      "; give both the same columns and types, or sort them apart");
    }
    input.add_int96_needs(needs);
    for (int column = 0; column < std::ssize(dictionary_bytes); ++column) {
      dictionary_bytes[column] += input.dictionary_bytes(column).value_or(kMostCodedBytes);
    }
    survey.reading_bytes = std::max(survey.reading_bytes, input.measure_reading());
    survey.stored_bytes += input.size_bytes();
  }
  if (needs.has_far_dates && needs.has_nanoseconds) {
    throw Error(ErrorCode::limit,
                "the INT96 timestamps have both nanoseconds and years outside 1678 to 2261, which "
                "64 bits cannot hold; write them as microseconds");
  }
  if (needs.has_far_dates) survey.decoding.int96_unit = arrow::TimeUnit::MICRO;
  for (int column = 0; column < std::ssize(dictionary_bytes); ++column) {
    if (dictionary_bytes[column] < kMostCodedBytes) survey.decoding.coded_columns.push_back(column);
  }
  return survey;
}

struct MemoryShares {
  std::size_t sorter_bytes = 0;
  std::size_t writing_bytes = 0;
};

// Larger row groups take more memory, and smaller ones make a longer footer, which waits there too.
MemoryShares divide_memory(const FileSortOptions& options, const Survey& survey, const Input& first,
                           std::size_t budget_bytes, unsigned threads) {
  const std::size_t process_bytes =
      options.limits_process ? resident_bytes() + kLaterBytes + threads * kMiB : 0;
  const auto columns = static_cast<std::size_t>(first.metadata().num_columns());
  const auto shares_of = [&](std::size_t total_bytes) {
    const std::size_t free_bytes = minus(total_bytes, process_bytes);
    const std::size_t row_group_bytes =
        std::clamp(free_bytes / 4, kLeastRowGroupBytes, kMostRowGroupBytes);
    const std::size_t writing_bytes = columns * Output::kBytesPerColumn + row_group_bytes;
    const std::size_t footer_bytes =
        (2 * survey.stored_bytes / row_group_bytes + 1) * columns * kFooterBytesPerChunk;
    return MemoryShares{
        minus(free_bytes, std::max(survey.reading_bytes, writing_bytes + footer_bytes)),
        writing_bytes};
  };

  std::size_t needed_bytes = budget_bytes;
  while (shares_of(needed_bytes).sorter_bytes < kLeastSorterBytes)
    needed_bytes += needed_bytes / 64 + kMiB;
  if (needed_bytes == budget_bytes || !options.settings.memory_bytes)
    return shares_of(needed_bytes);
  throw Error(ErrorCode::invalid_argument,
              "sorting " + first.name() + " needs a memory budget (Settings::memory_bytes) of " +
                  in_mebibytes(needed_bytes + kMiB) +
                  ", for Arrow's library and the pages of its " + std::to_string(columns) +
                  " columns");
}

std::vector<parquet::SortingColumn> sorting_columns(std::span<const ArrowKey> keys,
                                                    const parquet::SchemaDescriptor& schema) {
  std::vector<parquet::SortingColumn> columns;
  for (const ArrowKey& key : keys) {
    const auto& field =
        schema.group_node()->field(static_cast<int>(std::get<std::size_t>(key.column)));
    columns.push_back({schema.ColumnIndex(*field), key.order.descending, key.order.nulls_first});
  }
  return columns;
}

bool replaces_an_input(const FileSortOptions& options) {
  struct stat output {};
  return options.output && stat(options.output->c_str(), &output) == 0 &&
         std::ranges::any_of(options.inputs, [&](const std::string& path) {
           return same_file(File::open_input(path).status(), output);
         });
}

Stats sort(const FileSortOptions& options) {
  check_options(options);
  OutputLayout layout;
  if (options.output_codec)
    layout.compression = parquet_compression(OutputCodec::choose(options.output_codec, ""));
  const std::vector<std::string>& directories = options.settings.temp_directories;
  OutputFile file({.path = options.output,
                   .sync = options.fsync || replaces_an_input(options),
                   .temp_directory = directories.empty() ? "" : directories[0]});
  const std::size_t budget_bytes =
      options.settings.memory_bytes.value_or(Machine().free_memory_bytes() / 4);
  const auto threads = static_cast<unsigned>(
      std::min<std::size_t>(options.settings.threads.value_or(Machine().cores()),
                            std::max<std::size_t>(budget_bytes / kBudgetPerThread, 2)));
  layout.uses_threads = threads > 1;
  // Arrow has one pool of threads for the whole process.
  if (options.limits_process) check(arrow::SetCpuThreadPoolCapacity(static_cast<int>(threads)));

  arrow::ProxyMemoryPool pool(arrow::system_memory_pool());
  const Survey survey = survey_inputs(options, Input(options.inputs[0], pool, false), pool);
  const Input first(options.inputs[0], pool, false, survey.decoding);
  malloc_trim(0);
  const MemoryShares shares = divide_memory(options, survey, first, budget_bytes, threads);
  ArrowSortOptions sorting{.keys = find_keys(options, *first.schema()),
                           .distinct = options.unique,
                           .settings = options.settings,
                           .limit = options.limit,
                           .host = options.host};
  sorting.settings.memory_bytes = shares.sorter_bytes;
  sorting.settings.threads = threads;
  columnar::Owned<ArrowSchema> schema;
  check(arrow::ExportSchema(*first.schema(), &schema));
  ArrowSorter sorter(schema, sorting);
  layout.sorting_columns = sorting_columns(sorting.keys, *first.metadata().schema());
  Output output(file, first, layout, pool);
  const auto show_progress = [&] {
    if (options.on_progress) options.on_progress(sorter.progress());
  };

  for (const std::string& path : options.inputs) {
    Input(path, pool, layout.uses_threads, survey.decoding)
        .read([&](const arrow::RecordBatch& batch) {
          columnar::Owned<ArrowArray> rows;
          check(arrow::ExportRecordBatch(batch, &rows));
          sorter.add(rows);
          show_progress();
        });
  }
  malloc_trim(0);
  sorter.finish();
  for (ArrowArray rows; sorter.next(&rows); show_progress()) {
    output.write(*checked(arrow::ImportRecordBatch(&rows, first.schema())), shares.writing_bytes);
  }
  const std::uint64_t written_bytes = output.commit();
  Stats stats = sorter.stats();
  stats.counters["BYTES_READ"] = survey.stored_bytes;
  stats.counters["BYTES_WRITTEN"] = written_bytes;
  return stats;
}

}  // namespace
}  // namespace parquet_files

Stats sort_parquet_files(const FileSortOptions& options) {
  return parquet_files::call_arrow([&] { return parquet_files::sort(options); },
                                   [](const std::string& cause) {
                                     return Error(ErrorCode::bad_input,
                                                  "cannot sort as Parquet: " + cause);
                                   });
}

}  // namespace spillway
