// Integers as Hadoop serializes them: big-endian, or in its variable-length form.
//
// A vlong in -112..127 is one byte. Otherwise the first byte gives the sign and the number of
// big-endian bytes that follow, which hold the value, or its complement if it is negative.
#pragma once

#include <optional>
#include <string>
#include <string_view>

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

inline void append_vlong(std::string& out, std::int64_t value) {
  if (value >= -112 && value <= 127) return out.push_back(static_cast<char>(value));
  const std::uint64_t magnitude = value < 0 ? ~value : value;
  const std::size_t size = (std::bit_width(magnitude) + 7) / 8;
  out += static_cast<char>((value < 0 ? 0x88 : 0x90) - size);
  append_big_endian(out, magnitude, size);
}

// Appends `bytes` after their length as a vlong, which is the form of Hadoop's Text.
inline void append_counted(std::string& out, std::string_view bytes) {
  append_vlong(out, std::ssize(bytes));
  out += bytes;
}

}  // namespace spillway
