// All that a limit changes in a sort, besides where its last merge stops.
//
// Only the best records so far can be wanted. While they fit in memory, a spill merges them with
// the ring's batches into the new best, and nothing goes to disk. Either way, the last of the best
// is a cutoff, and later records that sort after it are dropped as they arrive.
#pragma once

#include "libsort/engine/buffer/admission.h"
#include "libsort/engine/merge/sliced_merge.h"

namespace spillway {

// Without a limit it holds nothing, and has no cutoff.
class TopRecords {
 public:
  struct Memory {
    std::size_t ring_bytes = 0;
    std::size_t top_bytes = 0;
  };
  // Divides `available_bytes`, of which `asked_ring_bytes` may be spoken for.
  static Memory divide_memory(std::uint64_t limit, std::size_t available_bytes,
                              std::optional<std::size_t> asked_ring_bytes);
  static bool fit(const Extent& records, std::size_t columns, std::size_t top_bytes);

  // Borrows what `rules` refer to. They are those of the last merge.
  TopRecords(const MergeRules& rules, std::size_t top_bytes);

  // For every merge but the last, and the most that one sorted chunk has to keep.
  [[nodiscard]] const MergeRules& early_rules() const { return early_rules_; }
  [[nodiscard]] std::uint64_t stage_limit() const;

  // The rest is for one spill at a time. The batch came after all runs in the input.
  [[nodiscard]] const Batch& batch() const { return batch_; }
  // Merges `inputs`, which include batch(), into a new one. Returns false, now and from now on, if
  // that would not fit.
  bool absorb(const std::vector<const SortedInput*>& inputs, Workspace& workspace, Meter& meter);
  // The batch has gone into a run. `last_record` is the run's, if that reached the limit.
  void note_run(const std::optional<std::string>& last_record);

  // Thread-safe.
  [[nodiscard]] std::shared_ptr<const Cutoff> cutoff() const;

 private:
  void set_cutoff(std::string_view record);

  const MergeRules early_rules_;
  const std::size_t top_bytes_;
  bool may_absorb_;
  BatchBuffer buffer_;
  Batch batch_;

  mutable std::mutex mutex_;
  std::shared_ptr<const Cutoff> cutoff_;
};

}  // namespace spillway
