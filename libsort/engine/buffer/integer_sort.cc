#include "libsort/engine/buffer/integer_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <utility>

#include "libsort/base/instruction_set.h"

namespace spillway {
namespace {

constexpr std::size_t kMostBuckets = 32768;
constexpr std::size_t kPartBuckets = 512;
constexpr std::size_t kHeldItems = 3;  // A bucket with more than one item beyond these is crowded.
constexpr std::size_t kNetworkItems = 8;

// Which is less is a coin toss, so this must not branch, and GCC on x86-64 would.
inline void order_pair(std::uint64_t& less, std::uint64_t& greater) {
  const std::uint64_t first = less;
#ifdef __x86_64__
  asm("cmp %[less], %[greater]\n cmovb %[greater], %[less]\n cmovb %[first], %[greater]"
      : [less] "+&r"(less), [greater] "+&r"(greater)
      : [first] "r"(first)
      : "cc");
#else
  less = std::min(first, greater);
  greater = std::max(first, greater);
#endif
}

void sort_by_network(std::uint64_t* items, std::size_t size) {
  static constexpr std::array<std::array<std::uint8_t, 2>, 19> kPairs = {{{0, 2},
                                                                          {1, 3},
                                                                          {4, 6},
                                                                          {5, 7},
                                                                          {0, 4},
                                                                          {1, 5},
                                                                          {2, 6},
                                                                          {3, 7},
                                                                          {0, 1},
                                                                          {2, 3},
                                                                          {4, 5},
                                                                          {6, 7},
                                                                          {2, 4},
                                                                          {3, 5},
                                                                          {1, 4},
                                                                          {3, 6},
                                                                          {1, 2},
                                                                          {3, 4},
                                                                          {5, 6}}};
  std::array<std::uint64_t, kNetworkItems> held;
  for (std::size_t i = 0; i < held.size(); ++i) held[i] = i < size ? items[i] : UINT64_MAX;
#pragma GCC unroll 19
  for (const auto [a, b] : kPairs) order_pair(held[a], held[b]);
  for (std::size_t i = 0; i < size; ++i) items[i] = held[i];
}

// Copies the items, and holds back the greatest few so far.
void settle(const std::uint64_t* from, std::uint64_t* to, std::size_t size) {
  static_assert(kHeldItems == 3);
  std::uint64_t low = 0;
  std::uint64_t middle = 0;
  std::uint64_t high = 0;
  const auto exchange = [&](std::uint64_t item) {
    order_pair(item, high);
    order_pair(item, middle);
    order_pair(item, low);
    return item;
  };
  for (std::size_t i = 0; i < kHeldItems; ++i) exchange(from[i]);
  for (std::size_t i = kHeldItems; i < size; ++i) *to++ = exchange(from[i]);
  to[0] = low;
  to[1] = middle;
  to[2] = high;
}

// The median of a sample, if half of that lies in a small part of the range.
std::optional<std::uint64_t> find_cluster(std::span<const std::uint64_t> items,
                                          std::uint64_t range) {
  constexpr std::size_t kLeastItems = 1024;
  if (items.size() < kLeastItems) return std::nullopt;
  std::array<std::uint64_t, 15> sample;
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = items[items.size() * i / sample.size()];
  std::ranges::sort(sample);
  return sample[11] - sample[3] < range / 64 ? std::optional(sample[7]) : std::nullopt;
}

// Buckets that widen with their distance from `centre`, as the steps between floats do.
auto buckets_around(std::uint64_t centre, unsigned bits) {
  constexpr int kFractionBits = 23;
  constexpr std::int32_t kOne = std::bit_cast<std::int32_t>(1.0F);
  const unsigned shift = kFractionBits - (bits - 7);  // One bit is the sign, and six the exponent.
  return [=](std::uint64_t item) {
    const auto distance = static_cast<std::int64_t>(item / 2 - centre / 2) | 1;
    const auto real = std::bit_cast<std::int32_t>(static_cast<float>(distance));
    return (1 << (bits - 1)) + ((((real & INT32_MAX) - kOne) >> shift) ^ (real >> 31));
  };
}

}  // namespace

std::size_t IntegerSort::memory_bytes(std::size_t most_items) {
  return std::min<std::size_t>(2 * most_items, kMostBuckets) * sizeof(std::uint32_t) +
         most_items / (kHeldItems + 2) * sizeof(Stretch);
}

template <typename BucketOf>
void IntegerSort::deal(std::uint64_t* items, std::uint64_t* scratch, Stretch stretch,
                       std::size_t buckets, BucketOf bucket_of) {
  places_.assign(buckets, 0);
  std::uint32_t* const places = places_.data();
  for (std::size_t i = 0; i < stretch.size; ++i) ++places[bucket_of(items[i])];
  std::uint32_t place = 0;
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    const std::uint32_t count = std::exchange(places[bucket], place);
    if (count > kHeldItems + 1) [[unlikely]] {
      crowded_.push_back({stretch.begin + place, count});
    }
    place += count;
  }
  for (std::size_t i = 0; i < stretch.size; ++i) {
    const std::uint64_t item = items[i];
    scratch[places[bucket_of(item)]++] = item;
  }
  settle(scratch, items, stretch.size);
}

void IntegerSort::split(std::uint64_t* items, std::uint64_t* scratch, Stretch stretch) {
  const std::size_t size = stretch.size;
  if (size <= kNetworkItems) return sort_by_network(items, size);
  if (std::is_sorted(items, items + size)) return;
  const auto [least, greatest] = extremes({items, size});
  const std::uint64_t range = greatest - least;
  // Too many for one pass are first dealt into parts that stay in the cache.
  const std::size_t buckets =
      size <= 2 * kMostBuckets ? std::min(size, kMostBuckets) : kPartBuckets;
  if (const std::optional<std::uint64_t> centre = find_cluster({items, size}, range)) {
    const auto bits = static_cast<unsigned>(std::bit_width(buckets - 1));
    return deal(items, scratch, stretch, std::size_t{1} << bits, buckets_around(*centre, bits));
  }
  __extension__ using Wide = unsigned __int128;
  const std::uint64_t base = least;
  if (range < buckets)
    return deal(items, scratch, stretch, range + 1,
                [=](std::uint64_t item) { return item - base; });
  const std::uint64_t scale = UINT64_MAX / (range / buckets + 1);
  deal(items, scratch, stretch, buckets, [=](std::uint64_t item) {
    return static_cast<std::size_t>(Wide{item - base} * scale >> 64);
  });
}

[[gnu::noinline]] void IntegerSort::sort(std::span<std::uint64_t> items, std::uint64_t* scratch) {
  crowded_.assign(1, {0, static_cast<std::uint32_t>(items.size())});
  run_hot_loop([&] {
    while (!crowded_.empty()) {
      const Stretch stretch = crowded_.back();
      crowded_.pop_back();
      split(items.data() + stretch.begin, scratch, stretch);
    }
  });
}

}  // namespace spillway
