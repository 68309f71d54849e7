// The one sort: collect, spill, merge down, and merge once more into whatever consumes the result.
// Sorter and the command line are both thin layers over it.
#pragma once

#include "libsort/engine/buffer/adder.h"
#include "libsort/engine/merged_records.h"
#include "libsort/engine/output_writer.h"
#include "libsort/engine/run_spiller.h"

namespace spillway {

// Call its members from one thread at a time.
class Engine {
 public:
  // Borrows the context and all that the rules refer to.
  Engine(Context& context, const MergeRules& rules)
      : Engine(context, rules, {context.plan.collector, context.plan.top_bytes}) {}
  Engine(Context& context, const MergeRules& rules, const RingPlan& ring);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() { context_.team.stop(); }

  [[nodiscard]] const MergeRules& rules() const { return rules_; }

  // Records come in from readers or through adders, after any runs that a journal has restored, or
  // else as inputs that need only merging. `expected_bytes` may be 0.
  void read(std::span<RecordReader* const> readers, std::uint64_t expected_bytes,
            const MapperFactory& make_mapper);
  Adder& adder() { return adder_; }
  // For further adders, and for those who spill or measure the buffer themselves.
  Collector& collector() { return collector_; }
  void add_run(std::vector<Segment> segments);
  void add_sorted(std::unique_ptr<SortedInput> input) { inputs_.push_back(std::move(input)); }

  // Has finish() read those to their end, so that the output may overwrite one.
  void read_inputs_first() { reads_inputs_first_ = true; }

  // Under a shared budget: what finish() and all after it may use, in place of the plan's.
  void set_merge_budget(std::size_t bytes) { merge_budget_ = bytes; }

  // Reading then frees nothing, and the last merge is planned for so many side by side.
  void keep_records_for(unsigned readers) { readers_ = readers; }

  // Ends the input and runs all merges but the last. Each thread of that will need
  // `consumer_bytes` for itself.
  void finish(std::size_t consumer_bytes) {
    end_input();
    plan_last_merge(consumer_bytes);
  }
  // The two halves of that. The second may be repeated, for the memory that there is by then.
  void end_input();
  void plan_last_merge(std::size_t consumer_bytes);

  // Of all that goes into the last merge.
  [[nodiscard]] const Extent& extent() const { return last_merge_->extent(); }
  // Forgets the last merge, however far it has been read. Unless the records are kept, none may
  // have been. plan_last_merge() must follow before more are read.
  void drop_last_merge();
  // Both do that, and move to disk what is in memory. The second leaves one run: of all records if
  // they are kept, and otherwise of those that next() has not given.
  void spill_held();
  void compact();
  [[nodiscard]] bool has_runs() const;

  // Optional, before next(). Returns the memory that the rest of the sort takes.
  std::size_t begin_reading();

  // Starts kept records again.
  void rewind();
  // For each reader of kept records: a merge of its own, on one thread. Thread-safe.
  [[nodiscard]] std::unique_ptr<SlicedMerge> open_merge() const;

  // One of these five. A record from next() is valid until the next call.
  MergeAhead& slices(const SliceBuffers& buffers);
  MergedRecords records() {
    begin_reading();
    return MergedRecords(*ahead_);
  }
  bool next(std::string_view& record) {
    if (!ahead_) [[unlikely]] {
      begin_reading();
    }
    if (!ahead_->next(record)) return false;
    unreported_ += {1, record.size()};
    if (unreported_.records >= kRecordsPerStep) report_reading();
    return true;
  }
  // After next(): as a RecordsAhead's.
  Extent take_following(std::size_t most_bytes) {
    const Extent taken = ahead_->take_following(most_bytes);
    unreported_ += taken;
    return taken;
  }
  std::uint64_t write(const OutputFormat& format, const OutputFile& output);
  // The target's store takes `store_bytes` of the merge's memory.
  std::unique_ptr<Run> write_run(const RunTarget& target, std::size_t store_bytes);
  // How many records the last merge has given, once it has ended.
  [[nodiscard]] std::uint64_t given() const { return last_merge_->given() + given_to_run_; }

  // After slices(), records() or next(), at any point: frees all that is not kept.
  void end_reading();

  // After finish(): the memory that the records and their readers take.
  [[nodiscard]] std::size_t memory_bytes();
  // Thread-safe.
  [[nodiscard]] Stats stats() const;
  // The passes that the inputs would need now.
  MergePlan ask_policy(std::size_t consumer_bytes);

 private:
  [[nodiscard]] std::size_t held_bytes() const;
  [[nodiscard]] std::size_t merge_memory_bytes() const;
  [[nodiscard]] std::size_t reader_memory_bytes() const;
  [[nodiscard]] std::vector<Batch> held_batches() const;
  void take_runs();
  std::vector<const SortedInput*> merge_down(std::vector<parts::MergeStep> steps);
  void merge_step(std::span<const std::size_t> step);
  void note_merge(const MergeStats& merge, bool is_last);
  void note_last_merge(unsigned threads);
  void report_reading();
  void stop_reading();
  void release_inputs();
  MergeAhead* merge_ahead() { return ahead_ ? &ahead_->slices() : slices_ ? &*slices_ : nullptr; }

  Context& context_;
  const MergeRules rules_;
  const std::size_t top_bytes_;
  TopRecords top_;
  RunSpiller spiller_;
  Collector collector_;
  Adder adder_{collector_, 0};
  std::optional<std::size_t> merge_budget_;
  unsigned readers_ = 0;  // 0 unless the records are kept.

  std::vector<std::unique_ptr<SortedInput>> inputs_;  // Null once merged.
  bool merges_files_ = false;
  bool reads_inputs_first_ = false;
  std::size_t factor_ = 0;
  std::vector<std::size_t> last_runs_;
  std::size_t last_inputs_ = 0;  // 0 if nothing is on disk.
  std::optional<SlicedMerge> last_merge_;
  std::optional<RecordsAhead> ahead_;
  std::optional<MergeAhead> slices_;
  Extent unreported_;  // Of what next() has given.
  std::uint64_t given_to_run_ = 0;
  std::size_t consumer_bytes_ = 0;

  // Guarded by the team's lock.
  std::vector<MergeStats> merges_;
  std::optional<std::size_t> reported_factor_;
};

}  // namespace spillway
