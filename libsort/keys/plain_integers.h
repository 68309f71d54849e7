// Lines that spell a 64-bit integer in its one plain way, such as 0, 42 or -7. Those lose nothing
// as eight bytes that compare as the numbers do. 007, +5, -0 and 1.0 are not plain.
#pragma once

#include "libsort/keys/digits.h"

namespace spillway {

constexpr std::size_t kPackedIntegerBytes = sizeof(std::uint64_t);
// A text is printed at the end of this much room.
constexpr std::size_t kIntegerRoomBytes = 24;

constexpr std::uint64_t kIntegerBias = std::uint64_t{1} << 63;

// pack_integer() reads this much before the end of a text, however short that is.
constexpr std::size_t kIntegerLookBackBytes = 2 * sizeof(Vector);

// Writes eight bytes, which mean nothing if it returns false. Lengths and signs are unpredictable,
// so nothing here branches. Counted from the end, every digit has its place before the sign is
// known.
inline bool pack_integer(std::string_view text, char* out) {
  static constexpr auto kMasks = [] {
    std::array<char, 2 * kIntegerLookBackBytes> masks{};
    std::fill_n(masks.begin() + kIntegerLookBackBytes, kIntegerLookBackBytes, '\xff');
    return masks;
  }();
  const std::size_t size = std::min(text.size(), kIntegerLookBackBytes - 1);
  std::uint64_t others = 0;  // A bit for each byte of the text that is no digit.
  const auto digits_at = [&](std::size_t at) {
    using Bytes = unsigned char __attribute__((vector_size(sizeof(Vector))));
    const Bytes values = load<Bytes>(text.end() - kIntegerLookBackBytes + at) - '0';
    const auto own = Vector(values & load<Bytes>(&kMasks[size + at]));
    const Vector is_other = Bytes(own) > 9;
    others |= flag_bits(is_other) << at;
    return own & ~is_other;
  };
  const auto high = std::bit_cast<std::array<std::uint32_t, 4>>(digits_at(0))[3];
  const std::uint64_t highest = (high >> 8 & 0xff) * 100 + (high >> 16 & 0xff) * 10 + (high >> 24);
  const std::uint64_t magnitude =
      highest * kPowersOfTen[kDigitsInVector] + value_of_sixteen(digits_at(sizeof(Vector)));
  const std::uint64_t has_minus = text.data()[0] == '-' ? 1 : 0;
  store_big_endian(out, ((magnitude ^ -has_minus) + has_minus) ^ kIntegerBias);
  return (static_cast<unsigned>(others == has_minus << (kIntegerLookBackBytes - size)) &
          static_cast<unsigned>(size - has_minus - 1 < kDigitsInWord) &
          static_cast<unsigned>(magnitude < kIntegerBias) &
          (static_cast<unsigned>(text.data()[has_minus] != '0') |
           static_cast<unsigned>(size == 1))) != 0;
}

struct PlainInteger {
  explicit PlainInteger(const char* packed)
      : has_minus(*packed >= 0),
        magnitude(has_minus ? kIntegerBias - load_big_endian(packed)
                            : load_big_endian(packed) - kIntegerBias) {}

  [[nodiscard]] std::size_t digits() const {
    static constexpr auto kLeast = [] {
      std::array<std::uint64_t, kDigitsInWord + 1> least{0, 10};
      for (std::size_t i = 2; i < least.size(); ++i) least[i] = 10 * least[i - 1];
      return least;
    }();
    const std::size_t fewest = std::bit_width(magnitude) * 1233 >> 12;  // That is log10(2).
    return fewest + (magnitude >= kLeast[fewest] ? 1 : 0);
  }
  [[nodiscard]] std::size_t size() const { return digits() + (has_minus ? 1 : 0); }

  // Prints the text so that it ends at `end`, and returns its start. It may change all of the room
  // before that. The branches are foreseen, since the integers come sorted.
  char* print(char* end) const {
    constexpr std::uint64_t kUnit = 100'000'000;
    const auto put_eight = [](std::uint32_t value, char* out) {
      std::memcpy(out, &kFourDigits[value / 10'000], 4);
      std::memcpy(out + 4, &kFourDigits[value % 10'000], 4);
    };
    put_eight(static_cast<std::uint32_t>(magnitude % kUnit), end - 8);
    if (const std::uint64_t high = magnitude / kUnit; high != 0) {
      put_eight(static_cast<std::uint32_t>(high % kUnit), end - 16);
      std::memcpy(end - 20, &kFourDigits[high / kUnit], 4);
    }
    char* start = end - digits();
    if (has_minus) *--start = '-';
    return start;
  }

  static const std::array<std::array<char, 4>, 10'000> kFourDigits;

  bool has_minus;
  std::uint64_t magnitude;
};

}  // namespace spillway
