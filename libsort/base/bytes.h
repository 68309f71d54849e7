// Loads, stores and short copies for the hot loops.
//
// Those loops move whole words and vectors, so they overrun what they were asked for. Every buffer
// that holds records therefore has kSlackBytes of its own memory after the last one.
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace spillway {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;
constexpr std::size_t kGiB = 1024 * kMiB;
constexpr std::size_t kSlackBytes = 64;

// The place may lie past the end of an array, or `base` be null, so no pointer is moved to it.
[[gnu::always_inline]] inline void prefetch(const void* base, std::size_t offset_bytes = 0) {
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(base) + offset_bytes));
}

// A place in [0, size) for each number. Multiples of the golden ratio fall evenly, however many.
constexpr std::uint64_t spread(std::uint64_t number, std::uint64_t size) {
  __extension__ using Wide = unsigned __int128;
  return static_cast<std::uint64_t>(Wide{number * 0x9e37'79b9'7f4a'7c15} * size >> 64);
}

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

constexpr std::uint64_t minus(std::uint64_t have, std::uint64_t taken) {
  return have - std::min(have, taken);
}

template <typename T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename T>
void store(char* bytes, T value) {
  std::memcpy(bytes, &value, sizeof value);
}

inline std::uint64_t load_big_endian(const char* bytes) {
  return __builtin_bswap64(load<std::uint64_t>(bytes));
}

inline void store_big_endian(char* bytes, std::uint64_t value) {
  store(bytes, __builtin_bswap64(value));
}

using Vector = char __attribute__((vector_size(16)));

// memcpy without the call for short records. Reads and writes into the slack. The source may end
// where the destination starts.
inline void copy_with_slack(char* to, const char* from, std::size_t size) {
  constexpr std::size_t kStep = 2 * sizeof(Vector);
  if (size > 8 * kStep) [[unlikely]] {
    std::memcpy(to, from, size);
    return;
  }
  std::size_t done = 0;
  do {
    const auto first = load<Vector>(from + done);
    const auto second = load<Vector>(from + done + sizeof(Vector));
    store(to + done, first);
    store(to + done + sizeof(Vector), second);
    done += kStep;
  } while (done < size);
}

// memcpy without the call for short fields, and without slack. Returns the end of the copy.
inline char* copy_exactly(char* to, std::string_view from) {
  const std::size_t size = from.size();
  const auto copy_ends = [&]<typename Piece>(Piece) {
    store(to, load<Piece>(from.data()));
    store(to + size - sizeof(Piece), load<Piece>(from.data() + size - sizeof(Piece)));
  };
  if (size > 16) {
    std::memcpy(to, from.data(), size);
  } else if (size >= 8) {
    copy_ends(std::uint64_t{});
  } else if (size >= 4) {
    copy_ends(std::uint32_t{});
  } else if (size > 0) {
    copy_ends(char{});
    to[size / 2] = from[size / 2];
  }
  return to + size;
}

#ifdef __aarch64__
// NEON cannot gather a bit from each byte. So each byte keeps the bit of its place, and neighbours
// are then added.
template <typename Flags>
uint8x16_t keep_own_bits(Flags flags) {
  return uint8x16_t(flags) & uint8x16_t(vdupq_n_u64(0x8040'2010'0804'0201));
}
#endif

// One bit for each byte of `flags`, which is 0 or all ones.
template <typename Flags>
std::uint64_t flag_bits(Flags flags) {
#ifdef __SSE2__
  return static_cast<unsigned>(_mm_movemask_epi8(__m128i(flags)));
#elif defined(__aarch64__)
  uint8x16_t sums = keep_own_bits(flags);
  for (int round = 0; round < 3; ++round) sums = vpaddq_u8(sums, sums);
  return uint16x8_t(sums)[0];
#else
  // The product gathers the eight low bits in its top byte.
  const auto gather = [](std::uint64_t half) {
    return (half & 0x0101'0101'0101'0101) * 0x0102'0408'1020'4080 >> 56;
  };
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2> >(flags);
  return gather(halves[0]) | gather(halves[1]) << 8;
#endif
}

// One bit for each of the first kBytes that flag(Vector) marks. Reads into the slack.
template <std::size_t kBytes, typename Flag>
std::uint64_t flag_bits(const char* bytes, Flag flag) {
#ifdef __aarch64__
  if constexpr (kBytes == 4 * sizeof(Vector)) {  // Four vectors share the additions.
    const auto part = [&](int n) { return keep_own_bits(flag(load<Vector>(bytes + 16 * n))); };
    const uint8x16_t sums = vpaddq_u8(vpaddq_u8(part(0), part(1)), vpaddq_u8(part(2), part(3)));
    return uint64x2_t(vpaddq_u8(sums, sums))[0];
  }
#endif
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < kBytes; at += sizeof(Vector)) {
    bits |= flag_bits(flag(load<Vector>(bytes + at))) << at;
  }
  return bits;
}

// The position of the first byte of `flags` that is set, or 16.
template <typename Flags>
unsigned first_set(Flags flags) {
#ifdef __aarch64__
  // One narrowing shift leaves four bits of each byte.
  return std::countr_zero(uint64x1_t(vshrn_n_u16(uint16x8_t(flags), 4))[0]) / 4;
#else
  return std::countr_zero(flag_bits(flags) | 0x10000);
#endif
}

// The first byte that flag(Vector) marks, else `end`. On short fields it beats a call to memchr().
// Reads into the slack.
template <typename Flag>
const char* find_first(const char* at, const char* end, Flag flag) {
  for (; at < end; at += sizeof(Vector)) {
    const unsigned found = first_set(flag(load<Vector>(at)));
    if (found < sizeof(Vector)) return std::min(at + found, end);
  }
  return end;
}

inline const char* find_byte(const char* at, const char* end, char wanted) {
  return find_first(at, end, [wanted](Vector bytes) { return bytes == wanted; });
}

// The first position in [from, size) where the bytes differ, else `size`. Reads into the slack.
inline std::size_t mismatch(const char* a, const char* b, std::size_t from, std::size_t size) {
  for (std::size_t at = from; at < size; at += sizeof(Vector)) {
    const unsigned found = first_set(load<Vector>(a + at) != load<Vector>(b + at));
    if (found < sizeof(Vector)) return std::min(at + found, size);
  }
  return size;
}

template <typename T>
int three_way(T a, T b) {
  return static_cast<int>(a > b) - static_cast<int>(a < b);
}

inline int compare_bytes(std::string_view a, std::string_view b) {
  return three_way(a.compare(b), 0);
}

inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

}  // namespace spillway
