// One merge, cut by key into slices that threads take in turn.
#pragma once

#include "libsort/base/meter.h"
#include "libsort/engine/buffer/combiner.h"
#include "libsort/engine/merge/mixed_merger.h"
#include "libsort/engine/merge/slice_schedule.h"
#include "libsort/engine/merge/stream_buffer.h"

namespace spillway {

class MergeCursor;
class MergedRecords;

// Stands between a merge and the run that it writes, as a task's combiner does.
class Rewriter {
 public:
  virtual ~Rewriter() = default;
  // Reads `records` to their end. What it writes is in order, and is followed by slack.
  virtual void rewrite(MergedRecords& records,
                       const std::function<void(std::string_view)>& write) = 0;
  // If so, it is given slices of whole keys, on several threads at once. Otherwise it is given all
  // of a merge, and one merge at a time.
  [[nodiscard]] virtual bool takes_slices() const { return false; }
};

struct MergeRules {
  const Schema& schema;
  const Combiner* combiner = nullptr;
  std::uint64_t limit = UINT64_MAX;  // Stop after this many records.
  Rewriter* rewriter = nullptr;      // An Engine applies it to spills only.
  bool keeps_keys_whole = false;     // For a reader of MergeCursor::repeats().
  bool may_be_disordered = false;    // The inputs are users' files, or were merged from them.
  bool is_one_slice = false;         // Its reader has to see all of it.

  [[nodiscard]] bool looks_at_repeats() const {
    return combiner != nullptr || rewriter != nullptr || keeps_keys_whole;
  }
};

class SlicedMerge {
 public:
  // Borrows the inputs, which are in input order. It is one slice until it is split.
  SlicedMerge(const MergeRules& rules, std::vector<const SortedInput*> inputs);

  // Before any cursor. Leaves one slice where more would not pay or would not fit.
  const MergeSizing& split(MergeLimits limits, Meter& meter);
  // After a split for one thread: leaves out the records whose keys' prefixes are less than `key`.
  void start_at(const KeyPrefix& key, Workspace& workspace);

  [[nodiscard]] const MergeRules& rules() const { return rules_; }
  [[nodiscard]] const std::vector<const SortedInput*>& inputs() const { return inputs_; }
  [[nodiscard]] const Extent& extent() const { return extent_; }
  // How many records the slices that have ended have given.
  [[nodiscard]] std::uint64_t given() const { return given_; }

 private:
  friend class MergeCursor;

  [[nodiscard]] MergeLoad load() const;
  [[nodiscard]] bool may_pay_to_slice(const MergeLoad& load) const;
  std::unique_ptr<Cutter> make_cutter(Workspace& workspace);
  std::unique_ptr<Source> open(std::size_t number, Workspace& workspace);

  const MergeRules rules_;
  const std::vector<const SortedInput*> inputs_;
  Extent extent_;
  MergeSizing sizing_{.window_bytes = Window::kMostBytes,
                      .round_records = PackedMerger::kMostRoundRecords};
  StreamBlockPool stream_blocks_;
  std::deque<StreamBuffer> streams_;  // One for each input, if a StreamCutter cuts them.
  std::optional<SliceSchedule> schedule_;
  Slice whole_{.limit = rules_.limit, .is_oldest = true};
  std::atomic<bool> is_whole_claimed_ = false;
  std::atomic<std::uint64_t> given_ = 0;
};

// One thread's share of a merge.
class MergeCursor {
 public:
  // Borrows all.
  MergeCursor(SlicedMerge& merge, Workspace& workspace, Meter& meter);
  MergeCursor(const MergeCursor&) = delete;
  MergeCursor& operator=(const MergeCursor&) = delete;
  ~MergeCursor();

  // Claims the next slice that nobody has, opens it and returns its number.
  std::optional<std::size_t> next_slice();
  // The two halves of that. Unless it `may_wait`, it claims none while open slices hold the memory.
  std::optional<std::size_t> claim_slice(bool may_wait);
  void open_slice();
  // How much of the inputs lies before that slice.
  [[nodiscard]] const Extent& before() const { return before_; }

  // The next records of the slice, after the combiner, or none at its end. They are valid until the
  // next call.
  std::span<const SortedRecord> take();

  // For a reader that never asks which records repeat a key. It passes faster over the stretches
  // where runs do not overlap.
  void ignore_repeats() {
    if (merge_.rules_.combiner == nullptr) merger_.allow_unknown_codes();
  }

  // Has take() leave the records packed, if all inputs are. Returns whether that is so.
  bool keep_packed() { return merger_.keep_packed(); }

  // As take(), a record at a time. Use only one of the two.
  bool next(std::string_view& record) {
    if (unread_.empty() && (unread_ = take()).empty()) return false;
    record = unread_.front().bytes();
    repeats_ = unread_.front().repeats();
    unread_ = unread_.subspan(1);
    return true;
  }
  // Whether that record's key equals the one before it. Needs rules without a combiner.
  [[nodiscard]] bool repeats() const { return repeats_; }

  // Whether the last record that it has given is the last within the limit.
  [[nodiscard]] bool has_met_limit() const { return given_ == limit_; }
  // At the end of a slice: whether no other follows.
  [[nodiscard]] bool has_ended_merge() const { return is_in_last_slice_ || has_met_limit(); }

  // How many records it has given of this slice.
  [[nodiscard]] std::uint64_t given() const { return given_ - unread_.size(); }

 private:
  void seek_sources();
  void confirm_slice();
  std::span<const SortedRecord> take_combined();
  void end_slice();
  void give_back_slice() noexcept;

  SlicedMerge& merge_;
  Workspace& workspace_;
  Meter& meter_;
  Slice* slice_ = nullptr;
  std::vector<std::unique_ptr<Source>> sources_;
  MixedMerger merger_;
  Extent before_;
  bool is_in_last_slice_ = false;
  std::uint64_t limit_ = 0;
  std::uint64_t given_ = 0;
  std::uint64_t combined_ = 0;  // How many records the combiner has taken.
  std::span<const SortedRecord> unread_;
  bool repeats_ = false;

  std::unique_ptr<Combiner::Pass> combiner_;
  std::span<SortedRecord> uncombined_;
};

}  // namespace spillway
