// Keys drawn from what is added, from which the ranges for readers are cut. A run's index would not
// do: under a comparator it holds no keys.
#pragma once

#include <random>

#include "libsort/api/record_order.h"

namespace spillway::detail {

// One adder's. Each key stands for the same number of bytes, which doubles when there are too many.
class alignas(64) KeySample {
 public:
  void offer(const Record& record) {
    offered_bytes_ += record.key.size() + record.value.size() + 1;
    if (offered_bytes_ > next_at_bytes_) [[unlikely]] {
      take(record);
    }
  }

  static std::vector<Range> cut(std::span<const KeySample> samples, const RecordOrder& order,
                                std::size_t count, std::uint32_t partition);

 private:
  struct Key {
    std::string bytes;
    std::uint32_t partition = 0;
  };

  void take(const Record& record);

  std::uint64_t offered_bytes_ = 0;
  std::uint64_t next_at_bytes_ = 0;
  std::uint64_t stride_bytes_ = 1;
  std::minstd_rand random_;  // Input may have a period.
  std::vector<Key> keys_;
  std::size_t held_bytes_ = 0;
};

}  // namespace spillway::detail
