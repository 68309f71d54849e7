// Integers as Hadoop serializes them: big-endian, or in its variable-length form.
//
// A vlong in -112..127 is one byte. Otherwise the first byte gives the sign and the number of
// big-endian bytes that follow, which hold the value, or its complement if it is negative.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "libsort/base/byte_cursor.h"
#include "libsort/base/bytes.h"

namespace spillway {

// Java's arrays and Hadoop's length fields end here.
constexpr std::size_t kMaxJavaLength = INT32_MAX;

// Reads all of `bytes`, of which there are at most 8.
inline std::uint64_t from_big_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

// Appends the low `size` bytes of `value`.
inline void append_big_endian(std::string& out, std::uint64_t value, std::size_t size) {
  std::array<char, sizeof value> bytes;
  store_big_endian(bytes.data(), value);
  out.append(bytes.end() - size, size);
}

// The size of the vlong that starts with `first`.
inline std::size_t vlong_bytes(char first) {
  const auto tag = static_cast<signed char>(first);
  return tag >= -112 ? 1 : tag >= -120 ? -111 - tag : -119 - tag;
}

// `bytes` start with a whole vlong.
inline std::int64_t decode_vlong(std::string_view bytes) {
  const auto tag = static_cast<signed char>(bytes[0]);
  if (tag >= -112) return tag;
  const std::uint64_t magnitude = from_big_endian(bytes.substr(1, vlong_bytes(bytes[0]) - 1));
  return static_cast<std::int64_t>(tag >= -120 ? magnitude : ~magnitude);
}

// Takes a vlong off the front of `bytes`, if a whole one is there.
inline std::optional<std::int64_t> take_vlong(std::string_view& bytes) {
  if (bytes.empty() || bytes.size() < vlong_bytes(bytes[0])) return std::nullopt;
  const std::int64_t value = decode_vlong(bytes);
  bytes.remove_prefix(vlong_bytes(bytes[0]));
  return value;
}

constexpr std::size_t kMaxVlongBytes = 9;

// Returns a part of `buffer`.
inline std::string_view encode_vlong(std::int64_t value, std::array<char, kMaxVlongBytes>& buffer) {
  buffer[0] = static_cast<char>(value);
  if (value >= -112 && value <= 127) return {buffer.data(), 1};
  const std::uint64_t magnitude = value < 0 ? ~value : value;
  const std::size_t size = (std::bit_width(magnitude) + 7) / 8;
  buffer[0] = static_cast<char>((value < 0 ? 0x88 : 0x90) - size);
  store_big_endian(&buffer[1], magnitude << (64 - 8 * size));
  return {buffer.data(), 1 + size};
}

inline void append_vlong(std::string& out, std::int64_t value) {
  std::array<char, kMaxVlongBytes> buffer;
  out += encode_vlong(value, buffer);
}

// Appends `bytes` after their length as a vlong, which is the form of Hadoop's Text.
inline void append_counted(std::string& out, std::string_view bytes) {
  append_vlong(out, std::ssize(bytes));
  out += bytes;
}

// Two rounds of multiply-and-add give Java's hash of every four bytes, without the serial chain.
inline std::array<std::uint32_t, 4> hash_fours(Vector bytes) {
#ifdef __SSE2__
  const auto block = __m128i(bytes);
  const __m128i firsts = _mm_srai_epi16(_mm_slli_epi16(block, 8), 8);
  const __m128i pairs =
      _mm_add_epi16(_mm_mullo_epi16(firsts, _mm_set1_epi16(31)), _mm_srai_epi16(block, 8));
  const __m128i fours = _mm_madd_epi16(pairs, _mm_set1_epi32(1 << 16 | 31 * 31));
#else
  using Shorts = std::int16_t __attribute__((vector_size(16)));
  using Ints = std::int32_t __attribute__((vector_size(16)));
  const auto block = Shorts(bytes);
  const auto pairs = Ints((block << 8 >> 8) * 31 + (block >> 8));
  const Ints fours = (pairs << 16 >> 16) * (31 * 31) + (pairs >> 16);
#endif
  return std::bit_cast<std::array<std::uint32_t, 4>>(fours);
}

// Java's hash of signed bytes, h = 31h + byte, continued from `hash`.
inline std::uint32_t hash_java_bytes(std::uint32_t hash, std::string_view bytes) {
  constexpr std::uint32_t kFour = 31 * 31 * 31 * 31;
  for (; bytes.size() >= sizeof(Vector); bytes.remove_prefix(sizeof(Vector))) {
    const std::array<std::uint32_t, 4> fours = hash_fours(load<Vector>(bytes.data()));
    hash = hash * (kFour * kFour * kFour * kFour) +
           (((fours[0] * kFour + fours[1]) * kFour + fours[2]) * kFour + fours[3]);
  }
  for (const char byte : bytes) hash = 31 * hash + static_cast<signed char>(byte);
  return hash;
}

inline std::int32_t take_int(ByteCursor& input) {
  return static_cast<std::int32_t>(from_big_endian(input.take(4)));
}

inline std::int64_t take_vlong(ByteCursor& input) {
  return decode_vlong(input.take(input.at_end() ? 1 : vlong_bytes(input.peek(1)[0])));
}

}  // namespace spillway
