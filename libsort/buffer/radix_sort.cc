// A batch fits in the cache, so what costs here is mispredicted branches, not memory. Large groups
// are sorted from the lowest digit up, which has none whatever the keys are like. Smaller ones do
// not repay that many counters, and are split by their highest digit. The smallest are ranked by
// counting.

#include "libsort/buffer/radix_sort.h"

#include <array>
#include <numeric>

namespace spillway {
namespace {

constexpr std::size_t kMostToRank = 20;
constexpr std::size_t kLeastForLowFirst = 1500;

void rank_sort(const SortItem* from, SortItem* to, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) {
    const SortItem item = from[i];
    std::size_t rank = 0;
    for (std::size_t j = 0; j < size; ++j) rank += from[j] < item ? 1 : 0;
    to[rank] = item;
  }
}

// The bits of the word in which any two items differ.
SortItem varying_bits(const SortItem* items, std::size_t size) {
  SortItem bits = 0;
  for (std::size_t i = 1; i < size; ++i) bits |= items[i] ^ items[0];
  return bits & ~kNumberMask;
}

template <std::size_t kPasses>
void sort_low_digit_first(SortItem* items, SortItem* scratch, std::size_t size,
                          const std::array<unsigned, 4>& shifts) {
  constexpr std::size_t kBuckets = 1 << 11;
  std::array<std::array<std::uint32_t, kBuckets>, kPasses> starts{};
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t pass = 0; pass < kPasses; ++pass) {
      ++starts[pass][(items[i] >> shifts[pass]) % kBuckets];
    }
  }
  SortItem* from = items;
  SortItem* to = scratch;
  for (std::size_t pass = 0; pass < kPasses; ++pass, std::swap(from, to)) {
    auto& next = starts[pass];
    const unsigned shift = shifts[pass];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (std::size_t i = 0; i < size; ++i) {
      const SortItem item = from[i];
      to[next[(item >> shift) % kBuckets]++] = item;
    }
  }
  if (from != items) std::copy_n(from, size, items);
}

void sort_large(SortItem* items, SortItem* scratch, std::size_t size, SortItem varying) {
  std::array<unsigned, 4> shifts{};
  std::size_t passes = 0;
  for (; varying != 0; ++passes) {
    shifts[passes] = std::countr_zero(varying);
    varying &= ~(SortItem{0x7ff} << shifts[passes]);
  }
  constexpr std::array kSorts = {sort_low_digit_first<1>, sort_low_digit_first<2>,
                                 sort_low_digit_first<3>, sort_low_digit_first<4>};
  kSorts[passes - 1](items, scratch, size, shifts);
}

void sort_high_digit_first(SortItem* items, SortItem* scratch, std::size_t size, SortItem varying) {
  const unsigned bits = std::min(static_cast<unsigned>(std::bit_width(size)), 9U);
  const unsigned shift =
      std::max(static_cast<unsigned>(std::bit_width(varying)) - bits, kNumberBits);
  const std::size_t buckets = std::size_t{1} << bits;
  std::array<std::uint16_t, 512> next;
  std::fill_n(next.begin(), buckets, 0);
  for (std::size_t i = 0; i < size; ++i) ++next[(items[i] >> shift) & (buckets - 1)];
  std::exclusive_scan(next.begin(), next.begin() + buckets, next.begin(), std::uint16_t{0});
  for (std::size_t i = 0; i < size; ++i) {
    scratch[next[(items[i] >> shift) & (buckets - 1)]++] = items[i];
  }

  // Stepping by items rather than by buckets skips the empty ones, which text leaves many of.
  for (std::size_t begin = 0, end = 0; begin < size; begin = end) {
    end = next[(scratch[begin] >> shift) & (buckets - 1)];
    if (end - begin <= kMostToRank) {
      rank_sort(scratch + begin, items + begin, end - begin);
    } else {
      std::copy(scratch + begin, scratch + end, items + begin);
      radix_sort(items + begin, scratch + begin, end - begin);
    }
  }
}

}  // namespace

void radix_sort(SortItem* items, SortItem* scratch, std::size_t size) {
  if (size <= kMostToRank) {
    std::copy_n(items, size, scratch);
    rank_sort(scratch, items, size);
  } else if (std::is_sorted(items, items + size)) {
    return;
  } else if (size < kLeastForLowFirst) {
    sort_high_digit_first(items, scratch, size, varying_bits(items, size));
  } else {
    sort_large(items, scratch, size, varying_bits(items, size));
  }
}

}  // namespace spillway
