// Merges inputs into a new run, on as many members as join in. Spills and merge passes both use it.
#pragma once

#include "libsort/engine/context.h"
#include "libsort/engine/merge/sliced_merge.h"
#include "libsort/engine/spill/run_writer.h"

namespace spillway {

// For a run that is not to be among the sort's own.
struct RunTarget {
  // Is shown the records that one member writes, which may still be packed.
  using Observer = std::function<void(std::span<const SortedRecord> records, bool are_packed)>;

  SpillStore* store = nullptr;              // Borrowed.
  std::function<Observer()> make_observer;  // Thread-safe. It may be empty.
};

class RunMaker {
 public:
  // Its merge and its writers take up to `memory_bytes`.
  RunMaker(Context& context, const MergeRules& rules, std::vector<const SortedInput*> inputs,
           std::size_t memory_bytes, RunTarget target = {});

  [[nodiscard]] const Extent& extent() const { return merge_.extent(); }
  // How many members it can keep busy.
  [[nodiscard]] unsigned threads() const { return threads_; }

  // Merges slices until none is left. Returns true to the one member that leaves last. A member
  // that comes after that touches no input.
  bool work(unsigned member, bool reports_progress = false);

  // Once the work is complete:
  std::unique_ptr<Run> finish();
  // Nothing unless the limit was reached.
  [[nodiscard]] const std::optional<std::string>& last_record() const { return last_record_; }

 private:
  void write_slices(Workspace& workspace, bool reports_progress);
  void copy_slice(MergeCursor& cursor, RunWriter& writer, const RunTarget::Observer& observe,
                  bool reports_progress);

  Context& context_;
  const RunTarget target_;
  SpillStore& store_ = target_.store != nullptr ? *target_.store : context_.store;
  SlicedMerge merge_;
  unsigned threads_ = 1;
  std::optional<std::string> last_record_;

  std::mutex mutex_;                                   // Guards the rest.
  std::map<std::size_t, std::vector<Segment>> parts_;  // By slice.
  unsigned workers_ = 0;
  bool is_all_claimed_ = false;
};

struct MergedRun {
  std::unique_ptr<Run> run;
  MergeStats stats;
};

// Member 0 only. Makes a run on as many members as `memory_bytes` has room for.
MergedRun merge_into_run(Context& context, const MergeRules& rules,
                         const std::vector<const SortedInput*>& inputs, std::size_t memory_bytes,
                         const RunTarget& target = {});

}  // namespace spillway
