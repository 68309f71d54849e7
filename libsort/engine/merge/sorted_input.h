// What a merge reads: a run on disk, a batch in the ring, or a file that the user says is sorted.
#pragma once

#include <memory>

#include "libsort/engine/buffer/batch.h"
#include "libsort/engine/merge/merge_policy.h"
#include "libsort/engine/merge/slice.h"

namespace spillway {

class Run;

// One thread's view of an input.
class Source {
 public:
  virtual ~Source() = default;

  // Moves to `slice`, which lies after any earlier one, and is borrowed until its last record has
  // been read. Returns how much of the input precedes it.
  virtual Extent seek(const Slice& slice) = 0;

  // The next records of the slice, valid until the next call; none at its end.
  virtual Batch next() = 0;
  // The same where nothing will compare them. They may lack their words, and have kUnknownCode. So
  // may all that follow in this slice.
  virtual Batch next_without_keys() { return next(); }

  // False if it knows that next() would give nothing.
  [[nodiscard]] virtual bool may_have_more() const { return true; }

  // Whether any record that it has given lay before an earlier one.
  [[nodiscard]] virtual bool has_met_disorder() const { return false; }

  // After seek(): whether all that it would give precedes the slice's upper cut. Only a file that
  // is out of order fails this.
  virtual bool lies_before(const Cut& /*upper*/) { return true; }
};

// Some of an input's keys, in order. A merge is cut at these.
class Marks {
 public:
  struct Mark {
    const KeyPrefix* key = nullptr;  // Valid until the next call.
    std::uint64_t position = 0;
    std::uint64_t weight = 0;          // Of the records up to the next mark.
    std::uint64_t records_before = 0;  // A user's file does not know them.
  };

  virtual ~Marks() = default;
  virtual std::optional<Mark> next(Workspace& workspace) = 0;
};

struct SourceOptions {
  std::size_t number = 0;  // The input's place in the merge.
  std::size_t window_bytes = Window::kMostBytes;
};

class SortedInput {
 public:
  virtual ~SortedInput() = default;

  [[nodiscard]] virtual Extent extent() const = 0;
  [[nodiscard]] virtual MergeLoad load() const = 0;
  // Then so is every batch that its sources give.
  [[nodiscard]] virtual bool is_packed() const { return false; }

  // Unless its load counts it as a stream, an input has one of these. A run's marks are its blocks.
  [[nodiscard]] virtual const Run* as_run() const { return nullptr; }
  // One for every `stride` of weight, from `first` on.
  [[nodiscard]] virtual std::unique_ptr<Marks> marks(std::uint64_t /*first*/,
                                                     std::uint64_t /*stride*/) const {
    return nullptr;
  }

  virtual std::unique_ptr<Source> open(Workspace& workspace,
                                       const SourceOptions& options) const = 0;

  // From now on a merge frees none of it, so that others may read it too.
  virtual void keep() {}
  // Called once it has been merged.
  virtual void release() {}
};

class BatchInput final : public SortedInput {
 public:
  BatchInput(const Schema& schema, const Batch& batch)
      : schema_(schema), batch_(batch), extent_(batch.extent()) {}

  [[nodiscard]] Extent extent() const override { return extent_; }
  [[nodiscard]] MergeLoad load() const override { return load_of_batch(extent_, is_packed()); }
  [[nodiscard]] bool is_packed() const override { return batch_.packing != nullptr; }
  [[nodiscard]] std::unique_ptr<Marks> marks(std::uint64_t first,
                                             std::uint64_t stride) const override;
  std::unique_ptr<Source> open(Workspace& workspace, const SourceOptions& options) const override;

 private:
  const Schema& schema_;
  Batch batch_;
  Extent extent_;
};

// Batches as the inputs of one merge.
class BatchInputs {
 public:
  BatchInputs(const Schema& schema, std::span<const Batch> batches);
  BatchInputs(const BatchInputs&) = delete;
  BatchInputs& operator=(const BatchInputs&) = delete;

  // Valid while this lives.
  [[nodiscard]] std::vector<const SortedInput*> list() const;

 private:
  std::vector<BatchInput> inputs_;
};

// As std::partition_point(), over the indexes below `size`.
template <typename Holds>
std::size_t count_while(std::size_t size, Holds holds) {
  if (size == 0) return 0;
  std::size_t first = 0;
  for (; size > 1; size -= size / 2) first += holds(first + size / 2 - 1) ? size / 2 : 0;
  return first + (holds(first) ? 1 : 0);
}

// How many records of `batch` lie before `cut`. position(i) gives that of record i.
template <typename Position>
std::size_t count_before(const Cut& cut, const Batch& batch, const Schema& schema,
                         std::size_t input, Position position) {
  const auto precedes = [&](std::size_t index) {
    const int sign = batch.with_key(
        index, schema, [&](const Keyed& keyed) { return cut.key.compare(schema.order, keyed); });
    return cut.follows(sign, input, position(index));
  };
  if (batch.size == 0 || precedes(batch.size - 1)) return batch.size;
  return count_while(batch.size - 1, precedes);
}

}  // namespace spillway
