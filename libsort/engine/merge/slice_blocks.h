// One thread's way through the blocks of a run that its slices reach into.
#pragma once

#include <list>

#include "libsort/engine/merge/run.h"

namespace spillway {

class SliceBlocks {
 public:
  // Borrows both. `number` is the run's place in the merge.
  SliceBlocks(const Run& run, Workspace& workspace, std::size_t number)
      : run_(run), workspace_(workspace), number_(number) {}

  struct Start {
    Extent before;               // What precedes the first block.
    const Cut* lower = nullptr;  // Null unless that block begins before the slice.
  };
  // Borrows the slice.
  Start seek(const Slice& slice);

  // Null at the end. It is valid until the next call.
  RunBlock* next();
  [[nodiscard]] bool has_next() const { return !is_last_; }
  // Null unless that block may reach beyond the slice.
  [[nodiscard]] const Cut* upper() const {
    return is_last_ && slice_->upper ? &*slice_->upper : nullptr;
  }
  // Frees the block early.
  void close() { own_blocks_.clear(); }

  // How many records of `batch`, which is from that block, lie before `cut`.
  [[nodiscard]] std::size_t count_before(const Cut& cut, const Batch& batch) const;
  // Whether a record of that block with this key does.
  [[nodiscard]] bool precedes(const Keyed& keyed, const Cut& cut) const;

 private:
  void read_rest_ahead();

  const Run& run_;
  Workspace& workspace_;
  const std::size_t number_;

  const Slice* slice_ = nullptr;
  std::span<const std::shared_ptr<SharedBlock>> unopened_;
  IndexCursor* rest_ = nullptr;
  std::uint64_t unrequested_blocks_ = 0;
  std::unique_ptr<IndexCursor> whole_run_;
  std::list<RunBlock> own_blocks_;  // Of the rest. The first is open, if one of them is.
  RunBlock* block_ = nullptr;
  bool is_last_ = false;
};

}  // namespace spillway
