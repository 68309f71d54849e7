// Pieces that the numeric key types share.
#pragma once

#include <optional>

#include "libsort/keys/key_type.h"

namespace spillway {

// The most that spell_integer() writes besides the digits themselves.
constexpr std::size_t kIntegerOverheadBytes = 9;

// Spells a run of digits, of any length, by its value. No spelling starts another, and the first
// byte is 0x80 or more. Returns the end, and may write eight bytes past it.
char* spell_integer(std::string_view digits, char* out);

inline char* spell_integer(std::uint64_t value, char* out) {
  const unsigned size = static_cast<unsigned>(std::bit_width(value) + 7) / 8;
  *out = static_cast<char>(0x80 + size);
  store_big_endian(out + 1, value << (64 - 8 * size) % 64);
  return out + 1 + size;
}

// Spells any value but NaN.
SpelledType::Spelling spell_real(long double value, Scratch& scratch);

// How much of `text` GNU sort underlines as a number; also where -h looks for a suffix.
struct NumberExtent {
  std::size_t length = 0;
  bool has_digits = false;
  bool is_zero = true;
};
NumberExtent measure_number(std::string_view text, const Locale& locale);

// 1 for K up to 10 for Q; 0 if `letter` is not a suffix.
int suffix_rank(char letter);

// As strtold() reads it: the value and its length, which is 0 if there is no number.
std::pair<long double, std::size_t> read_real(std::string_view text, const Locale& locale);

}  // namespace spillway
