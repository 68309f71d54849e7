#include "libsort/engine/key_sampler.h"

namespace spillway {
namespace {

// More are taken than are wanted, since threads pass over slices, and a combiner may leave little.
std::uint64_t fine_step(std::uint64_t weight, std::size_t wanted, bool may_shrink) {
  constexpr std::size_t kMostExtraSamples = 1 << 14;
  const std::size_t count = wanted + std::min(wanted * (may_shrink ? 63 : 3), kMostExtraSamples);
  return weight / std::max<std::size_t>(count, 1) + 1;
}

}  // namespace

KeySampler::KeySampler(const Schema& schema, std::uint64_t weight, std::size_t wanted,
                       bool may_shrink)
    : schema_(schema), wanted_(wanted), step_(fine_step(weight, wanted, may_shrink)) {}

RunTarget::Observer KeySampler::make_observer() {
  return [this, passed = spread(++observers_, step_), encode = KeyEncoder(schema_.order)](
             std::span<const SortedRecord> records, bool are_packed) mutable {
    for (const SortedRecord& record : records) {
      if ((passed += record.size + 1) < step_) continue;
      Packing::Room room;
      const std::string_view plain =
          are_packed ? schema_.packing->unpack(record.data, room) : record.bytes();
      KeySample sample{.weight = passed - passed % step_};
      passed %= step_;
      sample.key.assign_key(schema_.order, encode(schema_.without_trailer(plain)));
      const std::lock_guard lock(mutex_);
      samples_.push_back(std::move(sample));
    }
  };
}

std::vector<KeySample> KeySampler::take(std::uint64_t seed) {
  std::ranges::sort(
      samples_, {}, [](const KeySample& sample) -> auto& { return sample.key.words; });
  std::uint64_t weight = 0;
  for (const KeySample& sample : samples_) weight += sample.weight;
  const std::uint64_t step = weight / std::max<std::size_t>(wanted_, 1) + 1;
  std::uint64_t passed = spread(seed + 1, step);
  std::vector<KeySample> taken;
  for (KeySample& sample : samples_) {
    if ((passed += sample.weight) < step) continue;
    taken.push_back({std::move(sample.key), passed - passed % step});
    passed %= step;
  }
  return taken;
}

}  // namespace spillway
