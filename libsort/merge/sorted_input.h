// What a merge reads: a run on disk, a batch in the ring, or a file that the user says is sorted.
#pragma once

#include <functional>
#include <memory>
#include <tuple>

#include "libsort/buffer/batch.h"
#include "libsort/keys/key_prefix.h"
#include "libsort/spill/workspace.h"

namespace spillway {

// A place in the merged order. Records are ranked by key prefix, then by the number of their input,
// then by their position in it, so a cut can also divide a key that dominates. Where that must not
// happen, the last two are 0 and all records with the prefix fall after the cut.
struct Cut {
  KeyPrefix key;
  std::size_t input = 0;
  std::uint64_t position = 0;

  [[nodiscard]] auto rank() const { return std::tie(key.words, input, position); }

  // `key_sign` compares this cut's prefix with the record's.
  [[nodiscard]] bool follows(int key_sign, std::size_t its_input,
                             std::uint64_t its_position) const {
    return key_sign != 0 ? key_sign > 0
                         : std::tie(input, position) > std::tie(its_input, its_position);
  }
};

struct KeyRange {
  const Cut* lower = nullptr;  // Null where it is unbounded.
  const Cut* upper = nullptr;
};

// One thread's view of an input.
class Source {
 public:
  virtual ~Source() = default;

  // Moves to `range`, which lies after any earlier one. Returns how much of the input precedes it.
  virtual Extent seek(const KeyRange& range) = 0;

  // The next records of the range, valid until the next call; none at its end.
  virtual Batch next() = 0;
};

class SortedInput {
 public:
  // Takes one key for every so much weight.
  struct Sampler {
    std::uint64_t stride = 0;
    std::uint64_t until_next = 0;  // Carried from one input to the next.
    std::function<void(const KeyPrefix& key, std::uint64_t position)> take;
  };

  virtual ~SortedInput() = default;

  [[nodiscard]] virtual Extent extent() const = 0;
  // The memory of one Source.
  [[nodiscard]] virtual std::size_t source_bytes() const = 0;
  // The work that one seek wastes, as bytes merged. Nothing if the input can only be read whole.
  [[nodiscard]] virtual std::optional<std::size_t> seek_cost_bytes() const = 0;

  virtual void sample(Workspace& workspace, Sampler& sampler) const = 0;
  // `number` is this input's place in the merge.
  virtual std::unique_ptr<Source> open(Workspace& workspace, std::size_t number) const = 0;

  // Called once it has been merged.
  virtual void release() {}
};

class BatchInput final : public SortedInput {
 public:
  BatchInput(const Schema& schema, const Batch& batch) : schema_(schema), batch_(batch) {}

  [[nodiscard]] Extent extent() const override { return batch_.extent(); }
  [[nodiscard]] std::size_t source_bytes() const override { return 256; }
  [[nodiscard]] std::optional<std::size_t> seek_cost_bytes() const override { return kKiB; }
  void sample(Workspace& workspace, Sampler& sampler) const override;
  std::unique_ptr<Source> open(Workspace& workspace, std::size_t number) const override;

 private:
  const Schema& schema_;
  Batch batch_;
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

// How many records of `batch` lie before `cut`. position(i) gives that of record i.
template <typename Position>
std::size_t count_before(const Cut& cut, const Batch& batch, const Schema& schema,
                         std::size_t input, Position position) {
  const auto precedes = [&](const Entry& entry) {
    return cut.follows(cut.key.compare(schema.order, batch.keyed(&entry, schema)), input,
                       position(&entry - batch.entries));
  };
  if (batch.size == 0 || precedes(batch.end()[-1])) return batch.size;
  return std::partition_point(batch.entries, batch.end(), precedes) - batch.entries;
}

}  // namespace spillway
