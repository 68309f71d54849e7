// Merges inputs into a new run, on as many members as join in. Spills and merge passes both use it.
#pragma once

#include "libsort/merge/range_merge.h"
#include "libsort/merge/run.h"
#include "libsort/sort/context.h"
#include "libsort/spill/run_writer.h"

namespace spillway {

// A copy of `record` with its key.
std::shared_ptr<const Cutoff> make_cutoff(const Schema& schema, std::string_view record);

class RunMaker {
 public:
  RunMaker(Context& context, const MergeRules& rules, std::vector<const SortedInput*> inputs);

  [[nodiscard]] const RangeMerge& merge() const { return merge_; }

  // Cuts the work for up to `threads` members, and returns how many it can keep busy.
  unsigned split(unsigned threads, unsigned member);

  // Merges ranges until none is left. Returns true to the one member that completed the last. A
  // member that comes after that touches no input.
  bool work(unsigned member, bool reports_progress = false);

  // Once the work is complete:
  std::unique_ptr<Run> finish();
  // The last record, if the limit was reached.
  [[nodiscard]] const std::shared_ptr<const Cutoff>& cutoff() const { return cutoff_; }

 private:
  void copy_range(RangeCursor& cursor, RunWriter& writer, bool reports_progress);

  Context& context_;
  RangeMerge merge_;
  const std::size_t directory_;
  std::vector<std::vector<Segment>> parts_{1};  // One for each range.
  std::atomic<std::size_t> completed_ = 0;
  std::shared_ptr<const Cutoff> cutoff_;
};

struct MergedRun {
  std::unique_ptr<Run> run;
  MergeStats stats;
};

// Member 0 only. Makes a run on as many members as `memory_bytes` has room for.
MergedRun merge_into_run(Context& context, const MergeRules& rules,
                         const std::vector<const SortedInput*>& inputs, std::size_t memory_bytes);

}  // namespace spillway
