// Samples the keys of a run as it is written, at even steps of the records' weight.
#pragma once

#include "libsort/engine/run_maker.h"

namespace spillway {

struct KeySample {
  KeyPrefix key;
  std::uint64_t weight = 0;  // Of the records that it stands for.
};

// Thread-safe.
class KeySampler {
 public:
  // Borrows the schema. The run will have at most `weight`, and `wanted` samples are to be taken.
  KeySampler(const Schema& schema, std::uint64_t weight, std::size_t wanted, bool may_shrink);

  // It borrows this.
  RunTarget::Observer make_observer();
  // After the last record. They are in order. The `seed` moves the steps, so that the errors of
  // many runs cancel out.
  std::vector<KeySample> take(std::uint64_t seed);

 private:
  const Schema& schema_;
  const std::size_t wanted_;
  const std::uint64_t step_;
  std::atomic<std::uint64_t> observers_ = 0;
  std::mutex mutex_;
  std::vector<KeySample> samples_;
};

}  // namespace spillway
