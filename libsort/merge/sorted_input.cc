#include "libsort/merge/sorted_input.h"

#include <utility>

namespace spillway {
namespace {

class BatchSource final : public Source {
 public:
  BatchSource(const Schema& schema, const Batch& batch, std::size_t number)
      : schema_(schema), batch_(batch), number_(number) {}

  Extent seek(const KeyRange& range) override {
    const auto find = [&](const Cut& cut) {
      return count_before(cut, batch_, schema_, number_, [](std::size_t index) { return index; });
    };
    const std::size_t begin = range.lower ? find(*range.lower) : 0;
    unread_ = batch_.slice(begin, range.upper ? find(*range.upper) : batch_.size);
    return batch_.slice(0, begin).extent();
  }

  Batch next() override { return std::exchange(unread_, {}); }

 private:
  const Schema& schema_;
  Batch batch_;
  std::size_t number_;
  Batch unread_;
};

}  // namespace

void BatchInput::sample(Workspace& /*workspace*/, Sampler& sampler) const {
  const std::uint64_t weight = batch_.extent().weight();
  KeyPrefix key;
  for (; sampler.until_next < weight; sampler.until_next += sampler.stride) {
    const std::size_t index = sampler.until_next * batch_.size / weight;
    key.assign(schema_.order, batch_.keyed(batch_.entries + index, schema_));
    sampler.take(key, index);
  }
  sampler.until_next -= weight;
}

std::unique_ptr<Source> BatchInput::open(Workspace& /*workspace*/, std::size_t number) const {
  return std::make_unique<BatchSource>(schema_, batch_, number);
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
