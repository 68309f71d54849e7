// A batch fits in the cache, so what costs here is mispredicted branches, not memory. Large groups
// are sorted from the lowest digit up, which has none whatever the keys are like. Smaller ones do
// not repay that many counters, and are split by their highest digit. The smallest are ranked by
// counting.

#include <array>
#include <numeric>

#include "libsort/base/instruction_set.h"
#include "libsort/engine/buffer/item_sort.h"

namespace spillway {
namespace {

constexpr std::size_t kLeastForLowFirst = 1500;

// Each of these moves a few items to their ranks: the number of items that are less.
struct ScalarRanks {
  static constexpr std::size_t kMostItems = 20;

  static void sort(const SortItem* from, SortItem* to, std::size_t size) {
    for (std::size_t i = 0; i < size; ++i) {
      const SortItem item = from[i];
      std::size_t rank = 0;
      for (std::size_t j = 0; j < size; ++j) rank += from[j] < item ? 1 : 0;
      to[rank] = item;
    }
  }
};

struct VectorRanks {
#ifdef __x86_64__
  using Row = std::int64_t __attribute__((vector_size(32)));  // AVX2
#else
  using Row = std::int64_t __attribute__((vector_size(16)));  // NEON
#endif
  static constexpr std::size_t kLanes = sizeof(Row) / sizeof(SortItem);
  static constexpr std::size_t kMostItems = 8 * kLanes;

  SPILLWAY_AVX2 static void sort(const SortItem* from, SortItem* to, std::size_t size) {
    if (size < kLanes) return ScalarRanks::sort(from, to, size);
    if (size <= 2 * kLanes) return sort_rows<2>(from, to, size);
    if (size <= 4 * kLanes) return sort_rows<4>(from, to, size);
    sort_rows<8>(from, to, size);
  }

  // The last rows overlap. AVX2 only compares with signs, so the top bits are flipped.
  template <std::size_t kRows>
  SPILLWAY_AVX2 static void sort_rows(const SortItem* from, SortItem* to, std::size_t size) {
    const auto start = [size](std::size_t row) { return std::min(row * kLanes, size - kLanes); };
    Row rows[kRows];
    Row ranks[kRows];
    for (std::size_t row = 0; row < kRows; ++row) {
      Row items;
      std::memcpy(&items, from + start(row), sizeof items);
      rows[row] = items ^ INT64_MIN;
      ranks[row] = Row{};
    }
    for (std::size_t i = 0; i < size; ++i) {
      const std::int64_t item = static_cast<std::int64_t>(from[i]) ^ INT64_MIN;
      for (std::size_t row = 0; row < kRows; ++row) ranks[row] -= rows[row] > item;
    }
    std::array<std::int64_t, kRows * kLanes> places;
    for (std::size_t row = 0; row < kRows; ++row) {
      const Row rank = ranks[row];
      std::memcpy(&places[start(row)], &rank, sizeof rank);
    }
    for (std::size_t i = 0; i < size; ++i) to[places[i]] = from[i];
  }
};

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

template <typename Ranks>
void sort_any(SortItem* items, SortItem* scratch, std::size_t size);

template <typename Ranks>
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
    if (end - begin <= Ranks::kMostItems) {
      Ranks::sort(scratch + begin, items + begin, end - begin);
    } else {
      std::copy(scratch + begin, scratch + end, items + begin);
      sort_any<Ranks>(items + begin, scratch + begin, end - begin);
    }
  }
}

template <typename Ranks>
void sort_any(SortItem* items, SortItem* scratch, std::size_t size) {
  if (size <= Ranks::kMostItems) {
    std::copy_n(items, size, scratch);
    Ranks::sort(scratch, items, size);
  } else if (std::is_sorted(items, items + size)) {
    return;
  } else if (size < kLeastForLowFirst) {
    sort_high_digit_first<Ranks>(items, scratch, size, varying_bits(items, size));
  } else {
    sort_large(items, scratch, size, varying_bits(items, size));
  }
}

}  // namespace

// Its callers are hot loops, which would each get a copy.
[[gnu::noinline]] void radix_sort(SortItem* items, SortItem* scratch, std::size_t size) {
#ifdef __x86_64__
  if (may_use_avx2()) return sort_any<VectorRanks>(items, scratch, size);
  sort_any<ScalarRanks>(items, scratch, size);
#else
  sort_any<VectorRanks>(items, scratch, size);
#endif
}

// Where ties end cannot be foreseen, so each item lists one, and only a real one is counted.
std::size_t find_ties(const SortItem* items, std::size_t size, Code code_base, Code* codes,
                      Tie* ties) {
  std::size_t count = 0;
  std::uint32_t first = 0;
  for (std::uint32_t place = 1; place < size; ++place) {
    codes[place] = code_base | item_word(items[place]);
    const std::uint32_t differs = (items[place] ^ items[place - 1]) > kNumberMask ? 1 : 0;
    ties[count] = {first, place};
    count += differs & (place - first > 1 ? 1U : 0U);
    first += (place - first) & -differs;
  }
  ties[count] = {first, static_cast<std::uint32_t>(size)};
  return count + (size - first > 1 ? 1 : 0);
}

}  // namespace spillway
