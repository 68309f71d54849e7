// A reduce task's merges, from the first arrival to the one that feeds the reducer.
//
// Inputs join a merge in the order of their maps. So when one merge takes all of them, a key's
// values reach the reducer in input order.
#pragma once

#include "libsort/engine/records_ahead.h"
#include "libsort/engine/run_maker.h"
#include "libsort/mapreduce/shuffle/inbox.h"

namespace spillway::mapreduce {

// Only member 0 calls it.
class ShuffleMerger {
 public:
  // Borrows all. The combiner may be null.
  ShuffleMerger(Context& context, const ShufflePlan& plan, const Schema& schema, Rewriter* combiner)
      : context_(context), plan_(plan), schema_(schema), combiner_(combiner) {}
  ShuffleMerger(const ShuffleMerger&) = delete;
  ShuffleMerger& operator=(const ShuffleMerger&) = delete;
  ~ShuffleMerger() { context_.team.stop(); }

  // Returns when the copiers have left.
  void merge_arrivals(Inbox& inbox);

  // Merges `rest` down to what may stay in memory and one merge's worth of runs, and starts that.
  RecordsAhead& start_last_merge(MergeInputs rest);
  [[nodiscard]] std::uint64_t last_records() const { return last_merge_->extent().records; }

  void report(ShuffleStats& shuffle, Stats& sort) const;

 private:
  std::vector<const SortedInput*> open(const MergeInputs& inputs);
  DiskOutput merge(MergeInputs inputs, Rewriter* combiner);
  void note(const MergeInputs& inputs, const MergeStats& stats);

  Context& context_;
  const ShufflePlan& plan_;
  const Schema& schema_;
  Rewriter* const combiner_;
  std::vector<MergeStats> merges_;
  std::vector<ShuffleMergeStats> details_;

  MergeInputs last_inputs_;
  std::deque<BatchInput> batches_;  // Of the merge under way.
  std::optional<SlicedMerge> last_merge_;
  std::optional<RecordsAhead> ahead_;
};

}  // namespace spillway::mapreduce
