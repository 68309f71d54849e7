// Keys as sequences of integers.
//
// Whatever the order, a record's key becomes a sequence of words, and comparing two keys is
// comparing their words in turn. A word holds five bytes of key in its low 44 bits:
//
//   bits 43..4   the bytes, first one highest, padded with zeros
//   bits  3..1   how many there are, or 6 if more follow
//   bit      0   set if equal words do not prove that the column is equal: ask its comparator
//
// The count orders "a" before "a\0" and ends a column without escapes, so columns can follow one
// another, and descending order is the complement. The 20 bits left over hold a record's number
// while a batch is sorted, and a word's position in the key while runs are merged. Either way one
// comparison of two 64-bit integers does the work.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "libsort/base/bytes.h"

namespace spillway {

using Word = std::uint64_t;

constexpr std::size_t kWordBytes = 5;
constexpr unsigned kWordBits = 44;
constexpr Word kWordMask = (Word{1} << kWordBits) - 1;
constexpr Word kInexact = 1;
constexpr Word kComplement = kWordMask ^ kInexact;
// Above its 44 bits, the last word of a column has the column's number.

// A column's words stop here, and its comparator settles the rare keys that are alike for longer.
// So a key's size has a bound, however long its record.
constexpr std::size_t kMaxColumnWords = 80;
constexpr std::size_t kMaxColumnBytes = kMaxColumnWords * kWordBytes;

// Keys are encoded in groups of up to this many records.
constexpr std::size_t kMaxGroupRecords = 32;

// `bytes` has the first of them in bit 39, and `remaining` counts them and all that follow.
constexpr Word make_word(std::uint64_t bytes, std::size_t remaining) {
  return bytes << 4 | std::min(remaining, kWordBytes + 1) << 1;
}

constexpr bool ends_column(Word word) { return (word >> 1 & 7) <= kWordBytes; }

constexpr std::size_t word_count(std::size_t bytes) {
  return bytes == 0 ? 1 : (bytes + kWordBytes - 1) / kWordBytes;
}

// Needs index < word_count(bytes.size()). Reads into the slack.
inline Word word_at(std::string_view bytes, std::size_t index) {
  static constexpr std::array<Word, kWordBytes + 2> kMasks = {0,
                                                              0xff0'0000'0000,
                                                              0xfff'f000'0000,
                                                              0xfff'fff0'0000,
                                                              0xfff'ffff'f000,
                                                              0xfff'ffff'fff0,
                                                              0xfff'ffff'fff0};
  const std::size_t count = std::min(bytes.size() - index * kWordBytes, kWordBytes + 1);
  return (load_big_endian(bytes.data() + index * kWordBytes) >> 20 & kMasks[count]) + 2 * count;
}

// Writes one column and returns its end.
inline Word* put_words(std::string_view bytes, Word* out) {
  const std::size_t count = std::min(word_count(bytes.size()), kMaxColumnWords);
  for (std::size_t i = 0; i + 1 < count; ++i) {
    out[i] = make_word(load_big_endian(bytes.data() + i * kWordBytes) >> 24, kWordBytes + 1);
  }
  out[count - 1] = word_at(bytes, count - 1) | (bytes.size() > kMaxColumnBytes ? kInexact : 0);
  return out + count;
}

inline void complement(Word* begin, const Word* end) {
  for (; begin != end; ++begin) *begin ^= kComplement;
}

// An offset-value code says how a record's key differs from one that sorts no later: at which word
// they first part, and what the record has there. Among records coded against the same key, the
// smaller code belongs to the smaller key, so a merge rarely needs to look at the records.
using Code = std::uint64_t;

constexpr Code kSameKey = 0;
// Codes that describe a difference lie in [kLeastCode, kCodeLimit). The merger uses the rest.
constexpr Code kLeastCode = Code{1} << kWordBits;
constexpr Code kCodeLimit = ~kWordMask;
constexpr std::size_t kDeepestCode = (kCodeLimit >> kWordBits) - 2;

// Keys that part beyond kDeepestCode words, five megabytes in, all get one code.
constexpr Code make_code(std::size_t index, Word word) {
  return index < kDeepestCode ? (kDeepestCode + 1 - index) << kWordBits | word : kLeastCode;
}

constexpr std::size_t code_index(Code code) { return kDeepestCode + 1 - (code >> kWordBits); }

}  // namespace spillway
