#include "fse.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace spillway::codecs {
namespace {

constexpr unsigned least_fse_log = 5;

// A description stores each count, plus one, in just enough bits for the states still unassigned.
// The codes that this leaves spare make the lowest values one bit shorter.
struct CountCode {
  explicit CountCode(int unassigned)
      : bits(static_cast<unsigned>(std::bit_width(static_cast<unsigned>(unassigned) + 1))),
        half(1 << (bits - 1)),
        short_values(2 * half - 2 - unassigned) {}

  unsigned bits;
  int half;
  int short_values;
};

}  // namespace

FseDistribution FseDistribution::read(std::string_view& bytes) {
  std::size_t bit = 0;
  const auto take = [&](unsigned count) {
    bit += count;
    return static_cast<int>(bits_at(bytes, bit - count, count));
  };
  FseDistribution distribution{.log = least_fse_log + take(4)};
  std::size_t symbol = 0;
  for (int unassigned = 1 << distribution.log; unassigned > 0;) {
    const CountCode code(unassigned);
    int value = take(code.bits - 1);
    if (value >= code.short_values && take(1) == 1) value += code.half - code.short_values;
    const int count = distribution.states.at(symbol++) = value - 1;
    unassigned -= std::abs(count);
    for (int more_zeros = 3; count == 0 && more_zeros == 3; symbol += more_zeros) {
      more_zeros = take(2);
    }
  }
  bytes.remove_prefix((bit + 7) / 8);
  return distribution;
}

FseDistribution FseDistribution::fit(std::span<const std::uint32_t> frequencies, unsigned log) {
  const std::uint64_t total = std::reduce(frequencies.begin(), frequencies.end());
  const std::uint64_t occurring =
      frequencies.size() - std::count(frequencies.begin(), frequencies.end(), 0U);
  const std::uint64_t shared_states = (1U << log) - occurring;
  FseDistribution distribution{.log = log};
  auto& counts = distribution.states;
  for (std::size_t symbol = 0; symbol < frequencies.size(); ++symbol) {
    if (frequencies[symbol] == 0) continue;
    counts[symbol] = 1 + static_cast<int>(frequencies[symbol] * shared_states / total);
  }
  const int left_over = (1 << log) - std::reduce(counts.begin(), counts.end());
  *std::max_element(counts.begin(), counts.end()) += left_over;
  return distribution;
}

char* FseDistribution::write(char* out) const {
  BitWriter bits(out);
  bits.put(log - least_fse_log, 4);
  std::size_t symbol = 0;
  for (int unassigned = 1 << log; unassigned > 0; unassigned -= std::abs(states[symbol++])) {
    const CountCode code(unassigned);
    const int value = states[symbol] + 1;
    bits.put(value < code.half ? value : value + code.short_values,
             value < code.short_values ? code.bits - 1 : code.bits);
    if (states[symbol] == 0) bits.put(0, 2);  // Further zeros are spelled out too.
  }
  return bits.end();
}

FseTable::FseTable(const FseDistribution& distribution) : log(distribution.log) {
  const unsigned size = 1U << log;
  std::array<unsigned, FseDistribution::most_symbols> ranks{};
  unsigned first_rare = size;
  for (std::size_t symbol = 0; symbol < ranks.size(); ++symbol) {
    ranks[symbol] = std::abs(distribution.states[symbol]);
    if (distribution.states[symbol] < 0) {
      states[--first_rare].symbol = static_cast<std::uint8_t>(symbol);
    }
  }
  unsigned position = 0;
  for (std::size_t symbol = 0; symbol < ranks.size(); ++symbol) {
    for (int count = distribution.states[symbol]; count > 0; --count) {
      states[position].symbol = static_cast<std::uint8_t>(symbol);
      do {
        position = (position + size / 2 + size / 8 + 3) & (size - 1);
      } while (position >= first_rare);
    }
  }
  for (FseState& state : std::span(states).first(size)) {
    const unsigned rank = ranks[state.symbol]++;
    state.bits = static_cast<std::uint8_t>(log + 1 - std::bit_width(rank));
    state.base = static_cast<std::uint16_t>((rank << state.bits) - size);
  }
}

}  // namespace spillway::codecs
