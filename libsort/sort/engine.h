// The one sort: collect, spill, merge down, and merge once more into whatever consumes the result.
// Sorter and the command line are both thin layers over it.
#pragma once

#include "libsort/buffer/adder.h"
#include "libsort/sort/merge_ahead.h"
#include "libsort/sort/output_writer.h"
#include "libsort/sort/run_spiller.h"

namespace spillway {

// Call its members from one thread at a time, in the order they are declared.
class Engine {
 public:
  // Borrows the context and all that the rules refer to.
  Engine(Context& context, const MergeRules& rules);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() { context_.team.stop(); }

  [[nodiscard]] const MergeRules& rules() const { return rules_; }

  // Records come in from readers or through adders, after any runs that a journal has restored, or
  // else as inputs that need only merging. `expected_bytes` may be 0.
  void read(std::span<RecordReader* const> readers, std::uint64_t expected_bytes);
  Adder& adder() { return adder_; }
  // For further adders, and for those who spill or measure the buffer themselves.
  Collector& collector() { return collector_; }
  void add_run(std::vector<Segment> segments) { spiller_.adopt(std::move(segments)); }
  void add_sorted(std::unique_ptr<SortedInput> input) { inputs_.push_back(std::move(input)); }

  // Has finish() read those to their end, so that the output may overwrite one.
  void read_inputs_first() { reads_inputs_first_ = true; }

  // Under a shared budget: what finish() and all after it may use, in place of the plan's.
  void set_merge_budget(std::size_t bytes) { merge_budget_ = bytes; }

  // Ends the input and runs all merges but the last. Each thread of that will need
  // `consumer_bytes` for itself.
  void finish(std::size_t consumer_bytes);

  // Optional, before next(). Returns the memory that the rest of the sort takes.
  std::size_t begin_reading();

  // One of these three. A record from next() is valid until the next call, and the end frees all.
  MergeCursor& cursor();
  bool next(std::string_view& record) {
    if (!ahead_) [[unlikely]] {
      begin_reading();
    }
    if (!ahead_->next(record)) return end_reading();
    unreported_ += {1, record.size()};
    if (unreported_.records == kRecordsPerStep) report_reading();
    return true;
  }
  std::uint64_t write(const OutputFormat& format, const OutputFile& output);

  // Thread-safe.
  [[nodiscard]] Stats stats() const;

 private:
  [[nodiscard]] std::size_t held_bytes() const;
  [[nodiscard]] std::size_t merge_memory_bytes() const;
  [[nodiscard]] std::vector<Batch> held_batches() const;
  MergePlan ask_policy();
  std::vector<const SortedInput*> merge_down(std::vector<parts::MergeStep> steps);
  void merge_step(std::span<const std::size_t> step);
  void note_merge(const MergeStats& merge, bool is_last);
  void note_last_merge(unsigned threads);
  void report_reading();
  bool end_reading();

  Context& context_;
  const MergeRules rules_;
  TopRecords top_;
  RunSpiller spiller_;
  Collector collector_;
  Adder adder_{collector_, 0};
  std::optional<std::size_t> merge_budget_;

  std::vector<std::unique_ptr<SortedInput>> inputs_;  // Null once merged.
  bool merges_files_ = false;
  bool reads_inputs_first_ = false;
  std::size_t factor_ = 0;
  std::vector<std::size_t> last_runs_;
  std::size_t last_inputs_ = 0;  // 0 if nothing is on disk.
  std::optional<SlicedMerge> last_merge_;
  std::optional<MergeCursor> cursor_;
  std::optional<MergeAhead> ahead_;
  Extent unreported_;  // Of what next() has given.
  std::size_t consumer_bytes_ = 0;

  // Guarded by the team's lock.
  std::vector<MergeStats> merges_;
  std::optional<std::size_t> reported_factor_;
};

}  // namespace spillway
