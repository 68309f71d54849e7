// Numbers that look random, and are the same every time.
#pragma once

#include <cstdint>

namespace spillway {

// A bijection in which each bit of the result depends on every bit of `value`. The constants are
// those of SplitMix64.
inline std::uint64_t scramble(std::uint64_t value) {
  value = (value ^ value >> 30) * 0xbf58'476d'1ce4'e5b9;
  value = (value ^ value >> 27) * 0x94d0'49bb'1331'11eb;
  return value ^ value >> 31;
}

}  // namespace spillway
