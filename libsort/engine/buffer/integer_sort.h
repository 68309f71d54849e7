// Sorts 64-bit integers that fit in the cache, in about one pass.
//
// It deals them into about as many buckets as there are integers, by their places between the least
// and the greatest. That leaves nearly all within three places of their own, and one pass without a
// branch puts those right. The few fuller buckets are dealt again, each over its own range. Every
// level takes at least three bits off that range, so the time is linear whatever the keys are.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace spillway {

// The least and the greatest. AVX2 only compares with signs, so the top bits are flipped.
inline std::pair<std::uint64_t, std::uint64_t> extremes(std::span<const std::uint64_t> items) {
  std::int64_t least = INT64_MAX;
  std::int64_t greatest = INT64_MIN;
  for (const std::uint64_t item : items) {
    least = std::min(least, static_cast<std::int64_t>(item) ^ INT64_MIN);
    greatest = std::max(greatest, static_cast<std::int64_t>(item) ^ INT64_MIN);
  }
  return {least ^ INT64_MIN, greatest ^ INT64_MIN};
}

class IntegerSort {
 public:
  // The most that it allocates.
  static std::size_t memory_bytes(std::size_t most_items);

  // `scratch` is as long as `items`.
  void sort(std::span<std::uint64_t> items, std::uint64_t* scratch);

 private:
  struct Stretch {
    std::uint32_t begin;
    std::uint32_t size;
  };

  void split(std::uint64_t* items, std::uint64_t* scratch, Stretch stretch);
  template <typename BucketOf>
  void deal(std::uint64_t* items, std::uint64_t* scratch, Stretch stretch, std::size_t buckets,
            BucketOf bucket_of);

  std::vector<std::uint32_t> places_;  // By bucket.
  std::vector<Stretch> crowded_;
};

}  // namespace spillway
