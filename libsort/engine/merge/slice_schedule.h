// Hands the slices of a merge to its threads, and reads their blocks ahead of them.
//
//   cut --admit--> ready --claim--> open --finish--> done
//
// Invariant: a slice is admitted with all the blocks that it will ever hold, and in order. So an
// open slice never waits for memory, and the oldest can always end, which makes room for the next.
// The first claimer that finds too few slices ready cuts and admits more, without the lock.
//
// Under a limit, a slice opens once it is sure to end before that, or else when it is the oldest
// and can be told how many records are still wanted.
#pragma once

#include <deque>

#include "libsort/engine/merge/cutter.h"

namespace spillway {

// Thread-safe.
class SliceSchedule {
 public:
  using CutterFactory = std::function<std::unique_ptr<Cutter>(Workspace&)>;

  // Borrows the inputs and the meter. The first claimer makes the cutter.
  SliceSchedule(std::span<const SortedInput* const> inputs, const MergeSizing& sizing,
                CutterFactory make_cutter, std::uint64_t limit, Meter& meter);

  // The next slice. Null at the end or, unless it `may_wait`, if open slices have to end first.
  Slice* claim(Workspace& workspace, bool may_wait);
  // Where inputs may be out of order, each slice passes this before it is merged. It waits for the
  // earlier ones. The first that is not in order becomes the rest of the merge, and any after it
  // become empty. Returns whether the slice's bounds still stand.
  bool confirm(Slice& slice, bool is_in_order);
  // For every slice that was claimed, also after a failure. Its combiner has `dropped` so many.
  void finish(Slice& slice, std::uint64_t given, std::uint64_t dropped) noexcept;

 private:
  struct Entry {
    Slice slice;
    std::size_t new_blocks = 0;   // Of its shared blocks, those that no earlier slice has.
    std::size_t rest_blocks = 0;  // What its sources hold besides.
    Cutter::Outcome outcome;
    bool is_done = false;
  };

  [[nodiscard]] Entry& entry(std::size_t number) const {
    return *entries_[number - entries_.front()->slice.number];
  }
  [[nodiscard]] bool is_within_limit(const Entry& entry) const;
  [[nodiscard]] bool has_ready() const;
  [[nodiscard]] bool can_prepare() const;
  void do_chore(Monitor::Lock& lock);
  void prepare(Monitor::Lock& lock, Workspace& workspace);
  std::unique_ptr<Entry> cut(Workspace& workspace);
  void admit(Entry& entry);

  const std::span<const SortedInput* const> inputs_;
  const MergeSizing sizing_;
  const CutterFactory make_cutter_;
  const std::uint64_t limit_;
  Meter& meter_;
  std::size_t runs_ = 0;
  SpillStore* store_ = nullptr;  // Null if no input is a run.
  std::atomic<std::size_t> held_blocks_ = 0;

  // For the one that is preparing, and otherwise guarded by the monitor.
  std::unique_ptr<Cutter> cutter_;
  std::unique_ptr<Entry> unadmitted_;
  bool is_all_cut_ = false;
  std::size_t ahead_blocks_ = 0;  // What the devices called for at the last cut.

  Monitor monitor_;  // Guards the rest.
  bool is_preparing_ = false;
  std::exception_ptr failure_;
  std::deque<std::unique_ptr<Entry>> entries_;  // From the oldest that is not done.
  std::deque<std::function<void()>> chores_;
  std::uint64_t given_ = 0;  // By the slices that are done, as is the next.
  std::uint64_t dropped_ = 0;
  std::size_t admitted_ = 0;
  std::size_t claimed_ = 0;
  std::size_t finished_ = 0;
  std::size_t confirmed_ = 0;
  bool has_gap_ = false;       // A slice ended unconfirmed, so none after it can be confirmed.
  bool is_cut_short_ = false;  // A slice has become the rest of the merge, or met the limit.
};

}  // namespace spillway
