// Unaligned integers of a stated byte order.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

namespace spillway::codecs {

// Converts either way between the host's order and `order`.
template <std::endian order, class Integer>
Integer reordered(Integer value) {
  if constexpr (order == std::endian::native) return value;
  if constexpr (sizeof value == 2) return __builtin_bswap16(value);
  if constexpr (sizeof value == 4) return __builtin_bswap32(value);
  if constexpr (sizeof value == 8) return __builtin_bswap64(value);
}

template <class Integer, std::endian order>
Integer load(const char* bytes) {
  Integer value;
  std::memcpy(&value, bytes, sizeof value);
  return reordered<order>(value);
}

template <class Integer>
Integer load_le(const char* bytes) {
  return load<Integer, std::endian::little>(bytes);
}

template <class Integer>
Integer load_be(const char* bytes) {
  return load<Integer, std::endian::big>(bytes);
}

// These keep the low bits of `value`.
template <class Integer>
void store_le(char* bytes, std::uint64_t value) {
  const auto stored = reordered<std::endian::little>(static_cast<Integer>(value));
  std::memcpy(bytes, &stored, sizeof stored);
}

template <class Integer>
void store_be(char* bytes, std::uint64_t value) {
  const auto stored = reordered<std::endian::big>(static_cast<Integer>(value));
  std::memcpy(bytes, &stored, sizeof stored);
}

template <class Integer>
void append_le(std::string& bytes, std::uint64_t value) {
  bytes.resize(bytes.size() + sizeof(Integer));
  store_le<Integer>(&bytes[bytes.size() - sizeof(Integer)], value);
}

template <class Integer>
void append_be(std::string& bytes, std::uint64_t value) {
  bytes.resize(bytes.size() + sizeof(Integer));
  store_be<Integer>(&bytes[bytes.size() - sizeof(Integer)], value);
}

}  // namespace spillway::codecs
