// Reads decimal digits sixteen at a time, since a loop over a number of unknown length ends in a
// mispredicted branch. All of these read into the slack.
#pragma once

#include "libsort/base/bytes.h"

namespace spillway {

constexpr std::size_t kDigitsInWord = 19;  // That many always fit in 64 bits.
constexpr std::size_t kDigitsInVector = sizeof(Vector);

constexpr auto kPowersOfTen = [] {
  std::array<std::uint64_t, kDigitsInVector + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

// How many of the first kBytes are digits before any is not.
template <std::size_t kBytes>
std::size_t count_digits(const char* at, const char* end) {
  const std::uint64_t digits =
      flag_bits<kBytes>(at, [](Vector bytes) { return (bytes >= '0') & (bytes <= '9'); });
  return std::min<std::size_t>(std::countr_one(digits), end - at);
}

// Leaves the values of the first `count` digits, and zeros after them.
inline Vector digit_mask(std::size_t count) {
  static constexpr std::array<char, 2 * kDigitsInVector> kMasks = {15, 15, 15, 15, 15, 15, 15, 15,
                                                                   15, 15, 15, 15, 15, 15, 15, 15};
  return load<Vector>(&kMasks[kDigitsInVector - count]);
}

// Each byte is from 0 to 9. Neighbours join into pairs, pairs into fours, and fours into eights.
inline std::uint64_t value_of_sixteen(Vector digits) {
#ifdef __x86_64__
  __m128i sums = _mm_srli_epi16(_mm_mullo_epi16(__m128i(digits), _mm_set1_epi16(10 << 8 | 1)), 8);
  sums = _mm_madd_epi16(sums, _mm_set1_epi32(1 << 16 | 100));
  sums = _mm_madd_epi16(_mm_packs_epi32(sums, sums), _mm_set1_epi32(1 << 16 | 10'000));
  const auto eights = static_cast<std::uint64_t>(_mm_cvtsi128_si64(sums));
  return (eights & 0xffff'ffff) * 100'000'000 + (eights >> 32);
#elif defined(__aarch64__)
  const uint16x8_t pairs = vpaddlq_u8(uint8x16_t(digits) * uint8x16_t(vdupq_n_u16(1 << 8 | 10)));
  const uint32x4_t fours = vpaddlq_u16(pairs * uint16x8_t(vdupq_n_u32(1 << 16 | 100)));
  const uint64x2_t eights = vpaddlq_u32(fours * uint32x4_t{10'000, 1, 10'000, 1});
  return eights[0] * 100'000'000 + eights[1];
#else
  std::uint64_t value = 0;
  for (std::uint64_t sums : std::bit_cast<std::array<std::uint64_t, 2> >(digits)) {
    sums = (sums * (10 << 8 | 1) >> 8) & 0x00ff'00ff'00ff'00ff;
    sums = (sums * (100 << 16 | 1) >> 16) & 0x0000'ffff'0000'ffff;
    value = value * 100'000'000 + (sums * (std::uint64_t{10'000} << 32 | 1) >> 32);
  }
  return value;
#endif
}

// Fewer than sixteen are padded with zeros, which are then divided out. That division is exact, so
// it is a shift for the twos and a multiplication by the inverse of the fives.
inline std::uint64_t value_of_padded(Vector digits, std::size_t count) {
  static constexpr auto kInversesOfFives = [] {
    std::array<std::uint64_t, kDigitsInVector + 1> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i)
      powers[i] = 0xcccc'cccc'cccc'cccd * powers[i - 1];
    return powers;
  }();
  const std::size_t zeros = kDigitsInVector - count;
  return (value_of_sixteen(digits) >> zeros) * kInversesOfFives[zeros];
}

inline std::uint64_t value_of_digits(const char* at, std::size_t count) {
  return value_of_padded(load<Vector>(at) & digit_mask(count), count);
}

// Adds the digits at `at` to those in `value`, which may wrap, and returns their end.
inline const char* read_digits(const char* at, const char* end, std::uint64_t& value) {
  for (;;) {
    const std::size_t count = count_digits<kDigitsInVector>(at, end);
    value = value * kPowersOfTen[count] + value_of_digits(at, count);
    at += count;
    if (count < kDigitsInVector) return at;
  }
}

}  // namespace spillway
