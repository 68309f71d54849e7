#include "libsort/parquet/cell_sort.h"

#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <malloc.h>

#include "libsort/api/arrow_merge.h"
#include "libsort/base/machine.h"
#include "libsort/base/meter.h"
#include "libsort/formats/arrow/owned.h"
#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/cell_arrays.h"
#include "libsort/parquet/cell_curve.h"
#include "libsort/parquet/lone_groups.h"
#include "libsort/parquet/memory_shares.h"
#include "libsort/parquet/page_pool.h"
#include "libsort/parquet/sort_keys.h"
#include "libsort/parquet/table_reader.h"
#include "libsort/parquet/table_view.h"
#include "libsort/parquet/workers.h"
#include "libsort/query/job_stages.h"
#include "libsort/query/row_accounts.h"
#include "libsort/records/record_reader.h"

namespace spillway::parquet_files {
namespace {

constexpr std::size_t kBudgetPerThread = 48 * kMiB;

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

TableOptions options_of_table(const FileSortOptions& options, const JobFormats& job) {
  TableOptions table = table_options(options, job.inputs[0]);
  table.keeps_all_rows = !options.unique && !options.limit;
  return table;
}

class CellSort {
 public:
  CellSort(const FileSortOptions& options, const JobFormats& job, std::span<const ArrowKey> named,
           Sampling* sampling)
      : options_(options),
        request_(compile_request(options, job, false)),
        inputs_(survey(request_.inputs, {})),
        files_(open_output_files(request_, inputs_)),
        budget_bytes_(options.settings.memory_bytes.value_or(Machine().free_memory_bytes() / 4)),
        threads_(static_cast<unsigned>(
            std::clamp<std::size_t>(options.settings.threads.value_or(Machine().cores()), 1,
                                    std::max<std::size_t>(budget_bytes_ / kBudgetPerThread, 2)))),
        sampling_(sampling),
        table_(options_of_table(options, job), pool_),
        columns_(table_, request_.records, named),
        shares_(survey_pages()),
        workers_(sampling != nullptr ? 1 : threads_, options.host.pool) {}
  CellSort(const CellSort&) = delete;
  CellSort& operator=(const CellSort&) = delete;
  // The workers' tasks use the writer and the sorter.
  ~CellSort() {
    if (sorter_) sorter_->cancel();
    workers_.team().stop();
  }

  Stats run() {
    make_sorter();
    options_.merge ? add_inputs_to_merge() : add_rows();
    pool_.trim(shares_.spare_page_bytes);
    malloc_trim(0);
    sorter_->finish();
    if (sampling_ != nullptr) sampling_->end_phase("collect");
    const std::uint64_t written_bytes = write();
    workers_.team().join();  // With no other thread left, no signal can be taken within the commit.
    files_->commit();
    return stats(written_bytes);
  }

 private:
  // The headers of the pages tell whether those fit at all. Only then are some pages read, for the
  // dictionaries and for the longest row.
  MemoryShares survey_pages() {
    const std::size_t suspect_page_bytes =
        divide_memory(options_, table_, needs_, budget_bytes_, threads_).sorter_bytes / 6;
    table_.read_categories();
    table_.read_dictionaries();
    if (needs_.largest_page_bytes > suspect_page_bytes) {
      table_.for_each_row_group([&](const Input& input, parquet::RowGroupReader& group,
                                    std::span<const LeafSource> /*sources*/) {
        needs_.cover(input, group, suspect_page_bytes);
      });
    }
    pool_.trim(0);
    const MemoryShares shares = divide_memory(options_, table_, needs_, budget_bytes_, threads_);
    pool_.trim(shares.spare_page_bytes);
    return shares;
  }

  void show_progress() const {
    if (options_.on_progress) options_.on_progress(sorter_ ? sorter_->progress() : Progress());
  }

  // Those of a limit or of -u are not known to be in the result, and another layout needs new
  // pages.
  void choose_copies() {
    const Sharding& sharding = request_.sharding;
    const bool keeps_layout = !options_.output_codec && !options_.row_group_size &&
                              !sharding.count && !sharding.most_bytes &&
                              columns_.partitions.empty();
    if (options_.unique || options_.limit || options_.merge || !keeps_layout ||
        columns_.layout.order.empty())
      return;
    copies_ = find_lone_groups(table_, *keys_, workers_.team(), shares_.sorter_bytes / 4,
                               [this] { show_progress(); });
    for (const LoneGroup& copy : copies_) {
      copied_places_.insert(copy.place);
      copied_rows_ += copy.rows;
    }
  }

  void make_sorter() {
    std::vector<ArrowKey> columns = columns_.partitions;
    columns.insert(columns.end(), columns_.others.begin(), columns_.others.end());
    schema_ = keys_.emplace(table_.schema(), columns).schema();
    choose_copies();
    ArrowSortOptions sorting{.keys = keys_->sorter_keys(),
                             .distinct = options_.unique,
                             .settings = options_.settings,
                             .limit = options_.limit,
                             .host = options_.host};
    sorting.group_keys = options_.limit ? request_.records.table.group_columns : 0;
    if (!columns_.clustered.empty()) {
      curve_.emplace(table_, columns_.clustered, workers_.team(), [this] { show_progress(); });
      sorting.keys.emplace(sorting.keys.begin() + std::ssize(columns_.partitions))->column =
          static_cast<std::size_t>(schema_->num_fields());
      schema_ =
          checked(schema_->AddField(schema_->num_fields(), arrow::field("place", arrow::uint64())));
    }
    Settings& settings = sorting.settings;
    settings.memory_bytes = shares_.sorter_bytes;
    settings.threads = workers_.count();
    sorting.host.pool = &workers_;
    if (options_.merge) {
      // Decoding and encoding are most of a merge, and the sorter's threads cannot help while they
      // wait.
      settings.threads = (workers_.count() + 2) / 3;
      // An input has two descriptors, and the spills and the output need some.
      const std::size_t most_inputs = std::max<std::size_t>(minus(open_file_limit(), 24) / 2, 2);
      if (most_inputs < table_.input_count())
        settings.merge_factor = std::min(settings.merge_factor.value_or(SIZE_MAX), most_inputs);
    }
    if (sampling_ != nullptr) {
      sampling_->shrink(sorting);
      sampling_->end_phase("start");
      copies_.clear();
    }
    columnar::Owned<ArrowSchema> exported;
    check(arrow::ExportSchema(*schema_, &exported));
    sorter_.emplace(exported, sorting);
  }

  void export_batch(arrow::ArrayVector cells, ArrowArray* batch) {
    const std::shared_ptr<arrow::Array> places = curve_ ? curve_->places(cells) : nullptr;
    cells = keys_->make_batch(std::move(cells))->columns();
    if (places) cells.push_back(places);
    const std::int64_t rows = cells[0]->length();
    check(arrow::ExportRecordBatch(*arrow::RecordBatch::Make(schema_, rows, std::move(cells)),
                                   batch));
  }

  void add_rows() {
    read_table(table_, workers_.team(), {.left_out = &copied_places_},
               [&](arrow::ArrayVector cells) {
                 cell_bytes_ += cell_bytes(cells);
                 columnar::Owned<ArrowArray> batch;
                 export_batch(std::move(cells), &batch);
                 sorter_->add(batch);
                 show_progress();
                 return sampling_ == nullptr || Sampling::wants_more(*sorter_);
               });
  }

  void add_inputs_to_merge() {
    const std::size_t batch_bytes =
        std::clamp(shares_.sorter_bytes / 16 / inputs_.size(), 64 * kKiB, kMiB);
    for (std::size_t input = 0; input < table_.input_count(); ++input) {
      const auto open = [this, input, batch_bytes]() -> detail::SortedBatches::Next {
        const auto reader = std::make_shared<BatchesAhead>(
            table_, input, workers_.team(), TableReader::Options{.batch_bytes = batch_bytes});
        return [this, reader](ArrowArray* batch) {
          arrow::ArrayVector cells = reader->next();
          if (cells.empty()) return false;
          export_batch(std::move(cells), batch);
          return true;
        };
      };
      detail::add_sorted(*sorter_,
                         {input_name(request_.inputs[input]), open,
                          std::max<std::uint64_t>(inputs_[input].size_bytes.value_or(0), 1),
                          needs_.page_bytes + 3 * (batch_bytes + needs_.row_bytes)});
    }
  }

  // Writes the sorter's rows, with the copies in their places among them.
  std::uint64_t write() {
    DataSetLayout layout = columns_.layout;
    layout.row_group_bytes = shares_.row_group_bytes;
    DataSetWriter& writer =
        writer_.emplace(request_, table_.schema(), layout, *files_, workers_.team(), pool_);
    arrow::ArrayVector unwritten;
    const auto write_rows = [&](std::int64_t rows) {
      for (ArrowArray batch; rows > 0 && (!unwritten.empty() || sorter_->next(&batch));
           show_progress()) {
        if (unwritten.empty())
          unwritten = checked(arrow::ImportRecordBatch(&batch, schema_))->columns();
        const std::int64_t length = unwritten[0]->length();
        const std::int64_t count = std::min(rows, length);
        const arrow::ArrayVector cells = slice(unwritten, 0, count);
        const std::size_t bytes =
            cell_bytes({cells.begin(), cells.begin() + table_.schema().leaf_count()});
        unwritten =
            count < length ? slice(std::move(unwritten), count, length) : arrow::ArrayVector();
        writer.add(cells, static_cast<double>(bytes) /
                              static_cast<double>(std::max<std::size_t>(cell_bytes_, 1)));
        rows -= count;
        written_rows_ += count;
      }
    };
    OpenInput open(table_);
    for (const auto& [place, rows, rows_before] : copies_) {
      write_rows(rows_before);
      writer.copy(open(place.first), place.second);
      show_progress();
    }
    write_rows(INT64_MAX);
    if (!options_.unique && !options_.limit && sampling_ == nullptr)
      require_count(written_rows_ + copied_rows_ == table_.row_count(), "the output",
                    table_.row_count(), written_rows_ + copied_rows_);
    return writer.finish();
  }

  Stats stats(std::uint64_t written_bytes) {
    Stats stats = sorter_->stats();
    for (const char* const name :
         {"MAP_INPUT_RECORDS", "MAP_OUTPUT_RECORDS", "REDUCE_OUTPUT_RECORDS", "COPIED_RECORDS"})
      stats.counters[name] += sampling_ != nullptr ? 0 : copied_rows_;
    if (sampling_ != nullptr) {
      sampling_->end_phase("output");
      stats.phases = sampling_->phases;
      stats.counters.insert({{"ALL_RECORDS", table_.row_count()},
                             {"UNCOPIED_RECORDS", table_.row_count() - copied_rows_},
                             {"BUDGET_BYTES", budget_bytes_},
                             {"SORTER_BYTES", shares_.sorter_bytes},
                             {"BUFFER_BYTES", Sampling::kBufferBytes},
                             {"THREADS", threads_}});
    }
    stats.counters["BYTES_READ"] = table_.stored_bytes();
    stats.counters["BYTES_WRITTEN"] = written_bytes;
    return stats;
  }

  const FileSortOptions& options_;
  const SortRequest request_;
  const std::vector<InputFile> inputs_;
  const std::unique_ptr<OutputFiles> files_;
  const std::size_t budget_bytes_;
  const unsigned threads_;
  Sampling* const sampling_;  // Null unless it is for a forecast.
  PagePool pool_;
  Table table_;
  const SortKeys columns_;
  ReadingNeeds needs_ = table_.reading_needs();
  const MemoryShares shares_;
  Workers workers_;
  std::optional<Keys> keys_;
  std::optional<CellCurve> curve_;
  std::shared_ptr<arrow::Schema> schema_;  // Of the sorter's batches.
  std::vector<LoneGroup> copies_;
  std::set<RowGroupPlace> copied_places_;
  std::int64_t copied_rows_ = 0;
  std::int64_t written_rows_ = 0;
  std::size_t cell_bytes_ = 0;  // Of the rows that the sorter has.
  std::optional<ArrowSorter> sorter_;
  std::optional<DataSetWriter> writer_;
};

Stats try_sort(const FileSortOptions& options, const JobFormats& job,
               std::span<const ArrowKey> named, Sampling* sampling) {
  return call_arrow([&] { return CellSort(options, job, named, sampling).run(); },
                    [](const std::string& cause) {
                      return Error(ErrorCode::bad_input, "cannot sort as Parquet: " + cause);
                    });
}

}  // namespace

bool only_reorders_cells(const FileSortOptions& options, const JobFormats& job) {
  if (job.inputs.size() > 1 || !job.reads(TableFormat::parquet) ||
      job.converts_to != TableFormat::parquet)
    return false;
  // These need the engine's own steps, which work on a view.
  if (!result_option(options).empty() || !options.columns.empty() || options.resume ||
      options.compress_program || options.debug)
    return false;
  const bool knows_size = !options.unique && !options.limit && !options.merge;
  return (knows_size || !options.shards) &&
         !(options.merge && options.limit && !options.per.empty()) &&
         divide_job(options, job).size() == 1;
}

Stats sort_cells(const FileSortOptions& options, const JobFormats& job,
                 std::span<const ArrowKey> named) {
  return try_sort(options, job, named, nullptr);
}

Stats sort_sample_of_cells(const FileSortOptions& options, const JobFormats& job) {
  Sampling sampling;
  return try_sort(options, job, {}, &sampling);
}

}  // namespace spillway::parquet_files
