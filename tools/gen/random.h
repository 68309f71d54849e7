// Random numbers that are the same on every platform: integer arithmetic only, and none of the
// standard distributions, whose algorithms are unspecified. For the same reason, never draw twice
// among the arguments of one call or the operands of one sum: their order is unspecified too.
#pragma once

#include <cstddef>
#include <cstdint>

namespace spillway::gen {

// SplitMix64.
class Random {
 public:
  // The seed is scrambled, so that no seed's sequence is a near shift of another's.
  explicit Random(std::uint64_t seed) : state_(scramble(seed)) {}

  std::uint64_t next() { return scramble(state_ += 0x9e3779b97f4a7c15); }

  std::uint64_t below(std::uint64_t bound) {
    return static_cast<std::uint64_t>(static_cast<unsigned __int128>(next()) * bound >> 64);
  }
  // Both ends are included.
  std::uint64_t between(std::uint64_t low, std::uint64_t high) {
    return low + below(high - low + 1);
  }
  bool one_in(std::uint64_t odds) { return below(odds) == 0; }

  // Below 2^bits, with every magnitude equally likely. 1 <= bits <= 64.
  std::uint64_t any_magnitude(unsigned bits) {
    const std::uint64_t shift = 63 - below(bits);
    return next() >> shift;
  }

  // Zipf's law: n < 2^bits - 1, with a probability proportional to 1 / (n + 1). bits <= 32.
  std::uint64_t zipf(unsigned bits) {
    while (true) {
      // Octaves are equally likely; rejection bends that staircase into the curve.
      const std::uint64_t octave = std::uint64_t{1} << below(bits);
      const std::uint64_t draw = next();
      const std::uint64_t rank = octave + (draw & (octave - 1));
      if (((draw >> 32) * rank >> 32) < octave) return rank - 1;
    }
  }

  template <typename T, std::size_t Count>
  const T& pick(const T (&choices)[Count]) {
    return choices[below(Count)];
  }
  // Favours the front of the list.
  template <typename T, std::size_t Count>
  const T& pick_skewed(const T (&choices)[Count]) {
    return choices[below(below(Count) + 1)];
  }

 private:
  static std::uint64_t scramble(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
};

}  // namespace spillway::gen
