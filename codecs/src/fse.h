// Finite State Entropy, the code of a zstd block's sequences (RFC 8878, section 4.1).
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "byte_order.h"

namespace spillway::codecs {

// The `count` bits from `first_bit` on, low bit first; up to 56. Past the end they are zeros.
inline std::uint64_t bits_at(std::string_view bytes, std::size_t first_bit, unsigned count) {
  std::array<char, 8> word{};
  if (first_bit / 8 + word.size() <= bytes.size()) [[likely]] {
    std::memcpy(word.data(), &bytes[first_bit / 8], word.size());
  } else {
    bytes.copy(word.data(), word.size(), first_bit / 8);
  }
  return load_le<std::uint64_t>(word.data()) >> first_bit % 8 & ((std::uint64_t{1} << count) - 1);
}

// Writes low bit first. It needs 8 bytes of room beyond what it writes.
class BitWriter {
 public:
  explicit BitWriter(char* out) : out_(out) {}

  // `value` fits in `count` bits, which are at most 56.
  void put(std::uint64_t value, unsigned count) {
    held_ |= value << held_bits_;
    held_bits_ += count;
    store_le<std::uint64_t>(out_, held_);
    out_ += held_bits_ / 8;
    held_ >>= held_bits_ / 8 * 8;
    held_bits_ %= 8;
  }
  // The end of the last byte, which is filled with zeros.
  [[nodiscard]] char* end() const { return out_ + (held_bits_ > 0 ? 1 : 0); }

 private:
  char* out_;
  std::uint64_t held_ = 0;
  unsigned held_bits_ = 0;
};

// How many of the 2^log states each symbol has. -1 means one state, for a still rarer symbol.
struct FseDistribution {
  static constexpr std::size_t most_symbols = 53;
  static constexpr unsigned most_log = 9;

  unsigned log = 0;
  std::array<int, most_symbols> states{};

  // Consumes a description, which must be sound.
  static FseDistribution read(std::string_view& bytes);
  // Gives a state to each symbol that occurs. 2^log must exceed the number of those.
  static FseDistribution fit(std::span<const std::uint32_t> frequencies, unsigned log);
  // Returns the end of the description.
  char* write(char* out) const;
};

// A state yields its symbol. The next state is its `base` plus the next `bits` of the stream.
struct FseState {
  std::uint8_t symbol = 0;
  std::uint8_t bits = 0;
  std::uint16_t base = 0;
};

struct FseTable {
  FseTable() = default;
  explicit FseTable(const FseDistribution& distribution);

  unsigned log = 0;
  std::array<FseState, 1 << FseDistribution::most_log> states;
};

}  // namespace spillway::codecs
