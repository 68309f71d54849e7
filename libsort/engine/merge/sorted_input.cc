#include "libsort/engine/merge/sorted_input.h"

#include <utility>

namespace spillway {
namespace {

class BatchSource final : public Source {
 public:
  BatchSource(const Schema& schema, const Batch& batch, std::size_t number)
      : schema_(schema), batch_(batch), number_(number) {}

  Extent seek(const Slice& slice) override {
    const std::size_t passed = before_.records;
    const std::size_t begin = slice.lower ? find(*slice.lower, passed, batch_.size) : passed;
    // A slice takes a small part of each batch, so its end is near.
    unread_ = batch_.slice(begin, slice.upper ? find(*slice.upper, begin, 64) : batch_.size);
    return before_ += batch_.slice(passed, begin).extent();
  }

  Batch next() override { return std::exchange(unread_, {}); }
  [[nodiscard]] bool may_have_more() const override { return unread_.size > 0; }

 private:
  [[nodiscard]] std::size_t find(const Cut& cut, std::size_t from, std::size_t step) const {
    if (!cut.found) return search(cut, from, step);
    std::atomic<std::uint32_t>& shared = (*cut.found)[number_];
    if (const std::size_t known = shared.load(std::memory_order_relaxed)) return known - 1;
    const std::size_t found = search(cut, from, step);
    shared.store(static_cast<std::uint32_t>(found + 1), std::memory_order_relaxed);
    return found;
  }

  // From record `from` on, in stretches that grow from `step` records.
  [[nodiscard]] std::size_t search(const Cut& cut, std::size_t from, std::size_t step) const {
    for (;; step *= 8) {
      const std::size_t to = std::min<std::size_t>(from + step, batch_.size);
      const std::size_t found =
          from + count_before(cut, batch_.slice(from, to), schema_, number_,
                              [from](std::size_t index) { return from + index; });
      if (found < to || to == batch_.size) return found;
      from = to;
    }
  }

  const Schema& schema_;
  Batch batch_;
  std::size_t number_;
  Extent before_;
  Batch unread_;
};

class BatchMarks final : public Marks {
 public:
  BatchMarks(const Schema& schema, const Batch& batch, std::uint64_t weight, std::uint64_t first,
             std::uint64_t stride)
      : schema_(schema), batch_(batch), weight_(weight), next_weight_(first), stride_(stride) {}

  // A cut needs a record of its own, so a stride is at least one.
  std::optional<Mark> next(Workspace& /*workspace*/) override {
    if (next_weight_ >= weight_) return std::nullopt;
    const std::size_t index = next_weight_ * batch_.size / weight_;
    const std::uint64_t step = std::max(stride_, weight_ / batch_.size + 1);
    next_weight_ += step;
    batch_.with_key(index, schema_, [&](const Keyed& keyed) { key_.assign(schema_.order, keyed); });
    return Mark{&key_, index, step, index};
  }

 private:
  const Schema& schema_;
  const Batch batch_;
  const std::uint64_t weight_;
  std::uint64_t next_weight_;
  const std::uint64_t stride_;
  KeyPrefix key_;
};

}  // namespace

std::unique_ptr<Marks> BatchInput::marks(std::uint64_t first, std::uint64_t stride) const {
  return std::make_unique<BatchMarks>(schema_, batch_, extent_.weight(), first, stride);
}

std::unique_ptr<Source> BatchInput::open(Workspace& /*workspace*/,
                                         const SourceOptions& options) const {
  return std::make_unique<BatchSource>(schema_, batch_, options.number);
}

BatchInputs::BatchInputs(const Schema& schema, std::span<const Batch> batches) {
  inputs_.reserve(batches.size());
  for (const Batch& batch : batches) inputs_.emplace_back(schema, batch);
}

std::vector<const SortedInput*> BatchInputs::list() const {
  std::vector<const SortedInput*> inputs;
  inputs.reserve(inputs_.size());
  for (const BatchInput& input : inputs_) inputs.push_back(&input);
  return inputs;
}

}  // namespace spillway
