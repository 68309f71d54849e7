// One merge, cut by key into ranges that threads take in turn.
#pragma once

#include <atomic>
#include <optional>

#include "libsort/base/meter.h"
#include "libsort/merge/combiner.h"
#include "libsort/merge/merger.h"

namespace spillway {

class RangeCursor;

// Stands between a merge and the run that it writes, as a task's combiner does. It is given all of
// a merge as one range, and one merge at a time.
class Rewriter {
 public:
  virtual ~Rewriter() = default;
  // Reads `records` to their end. What it writes is in order, and is followed by slack.
  virtual void rewrite(RangeCursor& records,
                       const std::function<void(std::string_view)>& write) = 0;
};

struct MergeRules {
  const Schema& schema;
  const Combiner* combiner = nullptr;
  std::uint64_t limit = UINT64_MAX;  // Stop after this many records.
  Rewriter* rewriter = nullptr;      // An Engine applies it to spills only.
};

struct SplitOptions {
  unsigned threads = 1;
  // If set, ranges wait in memory for their turn, and so should weigh no more than this.
  std::optional<std::uint64_t> buffered_weight;
  std::size_t sample_bytes = 0;  // Memory for sampled keys.
};

class RangeMerge {
 public:
  // Borrows the inputs, which are in input order. It is one range until it is split.
  RangeMerge(const MergeRules& rules, std::vector<const SortedInput*> inputs);

  // Leaves one range where more would not pay. Returns the weight of the smallest that it aims at.
  std::uint64_t split(const SplitOptions& options, Workspace& workspace);

  [[nodiscard]] const MergeRules& rules() const { return rules_; }
  [[nodiscard]] const Extent& extent() const { return extent_; }
  [[nodiscard]] std::size_t ranges() const { return cuts_.size() + 1; }
  // The memory of one RangeCursor.
  [[nodiscard]] std::size_t cursor_bytes() const;

 private:
  friend class RangeCursor;

  [[nodiscard]] std::vector<Cut> sample(std::uint64_t stride, Workspace& workspace) const;

  const MergeRules rules_;
  const std::vector<const SortedInput*> inputs_;
  Extent extent_;
  std::vector<Cut> cuts_;
  std::atomic<std::size_t> next_range_ = 0;
};

// One thread's share of a merge.
class RangeCursor {
 public:
  RangeCursor(RangeMerge& merge, Workspace& workspace, Meter& meter);

  // Takes the next range that nobody has, and returns its number.
  std::optional<std::size_t> next_range();
  // For a caller that deals out the ranges itself. Each lies after the one before.
  void open_range(std::size_t number);
  // How much of the inputs lies before that range.
  [[nodiscard]] const Extent& before() const { return before_; }

  // The next record of the range, after the combiner. It is valid until the next call, and slack
  // follows it.
  bool next(std::string_view& record) {
    if (given_ == limit_) return end_range();
    if (folds_) return fold_next(record);
    if (given_ > 0) {
      merger_.pop();
      for (; drops_ && merger_.top_repeats(); ++absorbed_) merger_.pop();
    }
    if (merger_.at_end()) return end_range();
    record = merger_.top();
    ++given_;
    return true;
  }

  // Whether that record's key equals the one before it. Needs rules without a combiner.
  [[nodiscard]] bool repeats() const { return merger_.top_repeats(); }

  // How many records next() has given in this range.
  [[nodiscard]] std::uint64_t given() const { return given_; }

 private:
  bool fold_next(std::string_view& record);
  bool end_range();

  RangeMerge& merge_;
  Workspace& workspace_;
  Meter& meter_;
  const bool drops_;
  const bool folds_;
  std::vector<std::unique_ptr<Source>> sources_;
  Merger merger_;
  Extent before_;
  std::uint64_t limit_ = 0;
  std::uint64_t given_ = 0;
  std::uint64_t absorbed_ = 0;
  bool is_open_ = false;
  std::string kept_;
};

}  // namespace spillway
