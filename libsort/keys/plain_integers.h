// Lines that spell a 64-bit integer in its one plain way, such as 0, 42 or -7. Those lose nothing
// as eight bytes that compare as the numbers do. 007, +5, -0 and 1.0 are not plain.
#pragma once

#include "libsort/keys/digits.h"

namespace spillway {

constexpr std::size_t kPackedIntegerBytes = sizeof(std::uint64_t);
// A text is printed at the end of this much room.
constexpr std::size_t kIntegerRoomBytes = 24;

constexpr std::uint64_t kIntegerBias = std::uint64_t{1} << 63;

// Writes eight bytes, which mean nothing if it returns false. Reads into the slack. Lengths and
// signs are unpredictable, so nothing here branches.
inline bool pack_integer(std::string_view text, char* out) {
  const std::size_t has_minus = text.data()[0] == '-' ? 1 : 0;
  const char* const digits = text.data() + has_minus;
  const std::size_t size = text.size() - has_minus;
  const std::size_t count = std::min(size, kDigitsInWord);
  const std::size_t head = std::min(count, kDigitsInVector);
  const std::size_t rest = count - head;
  const auto last = static_cast<std::uint32_t>(
      std::uint64_t{load<std::uint32_t>(digits + head) & 0x0f0f'0f0f} << (32 - 8 * rest));
  const std::uint64_t magnitude = value_of_digits(digits, head) * kPowersOfTen[rest] +
                                  (last >> 8 & 0xff) * 100 + (last >> 16 & 0xff) * 10 +
                                  (last >> 24);
  store_big_endian(out, ((magnitude ^ -has_minus) + has_minus) ^ kIntegerBias);

  const std::size_t leading_digits = count_digits<2 * kDigitsInVector>(digits, digits + count);
  return (static_cast<unsigned>(size - 1 < leading_digits) &
          static_cast<unsigned>(magnitude < kIntegerBias) &
          (static_cast<unsigned>(digits[0] != '0') | static_cast<unsigned>(text.size() == 1))) != 0;
}

// The digits of a number below 100,000,000, from 0 to 9 in each byte, with the highest lowest.
constexpr std::uint64_t eight_digits(std::uint64_t value) {
  const std::uint64_t fours = value / 10'000 | value % 10'000 << 32;
  const std::uint64_t hundreds = fours * 10'486 >> 20 & 0x0000'007f'0000'007f;
  const std::uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = pairs * 103 >> 10 & 0x000f'000f'000f'000f;
  return tens | (pairs - 10 * tens) << 8;
}

// Prints the text so that it ends at `end`, and returns its start. It may change all of the room
// before that. The branches are foreseen, since the integers come sorted.
inline char* unpack_integer(const char* packed, char* end) {
  constexpr std::uint64_t kUnit = 100'000'000;
  constexpr std::uint64_t kZeros = 0x3030'3030'3030'3030;
  const std::uint64_t biased = load_big_endian(packed);
  std::uint64_t magnitude = biased < kIntegerBias ? kIntegerBias - biased : biased - kIntegerBias;
  for (; magnitude >= kUnit; magnitude /= kUnit)
    store(end -= 8, eight_digits(magnitude % kUnit) | kZeros);
  const std::uint64_t digits = eight_digits(magnitude);
  store(end - 8, digits | kZeros);
  char* start = end - 8 + std::countr_zero(digits | std::uint64_t{1} << 56) / 8;
  if (biased < kIntegerBias) *--start = '-';
  return start;
}

}  // namespace spillway
