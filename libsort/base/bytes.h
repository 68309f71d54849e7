// Loads, stores and short copies for the hot loops.
//
// Those loops move whole words and vectors, so they overrun what they were asked for. Every buffer
// that holds records therefore has kSlackBytes of its own memory after the last one.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace spillway {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;
constexpr std::size_t kGiB = 1024 * kMiB;
constexpr std::size_t kSlackBytes = 64;

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

template <typename T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename T>
void store(char* bytes, T value) {
  std::memcpy(bytes, &value, sizeof value);
}

inline std::uint64_t load_big_endian(const char* bytes) {
  return __builtin_bswap64(load<std::uint64_t>(bytes));
}

inline void store_big_endian(char* bytes, std::uint64_t value) {
  store(bytes, __builtin_bswap64(value));
}

// memcpy without the call for short records. Reads and writes into the slack.
inline void copy_with_slack(char* to, const char* from, std::size_t size) {
  constexpr std::size_t kStep = 32;
  if (size > 8 * kStep) [[unlikely]] {
    std::memcpy(to, from, size);
    return;
  }
  std::size_t done = 0;
  do {
    std::memcpy(to + done, from + done, kStep);
    done += kStep;
  } while (done < size);
}

// The first position in [from, size) where the bytes differ, else `size`. Reads into the slack.
inline std::size_t mismatch(const char* a, const char* b, std::size_t from, std::size_t size) {
  for (std::size_t at = from; at < size; at += 8) {
    const std::uint64_t difference = load<std::uint64_t>(a + at) ^ load<std::uint64_t>(b + at);
    if (difference != 0) {
      at += std::countr_zero(difference) / 8;
      return at < size ? at : size;
    }
  }
  return size;
}

template <typename T>
int three_way(T a, T b) {
  return static_cast<int>(a > b) - static_cast<int>(a < b);
}

inline int compare_bytes(std::string_view a, std::string_view b) {
  return three_way(a.compare(b), 0);
}

inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

}  // namespace spillway
