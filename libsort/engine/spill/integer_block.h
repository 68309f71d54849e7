// A block of packed integers as a run stores it. Sorted neighbours are close, so each is stored as
// its step from the one before, in as few bytes as the block's greatest step needs.
#pragma once

#include <optional>

#include "libsort/records/packing.h"

namespace spillway {

constexpr std::size_t kIntegerBlockTailBytes = kPackedIntegerBytes + 2;

// Rewrites at least one record in place, and returns the new size. There is room for the tail.
std::size_t narrow_integers(char* records, std::size_t count, std::size_t width);

class NarrowIntegers {
 public:
  // Borrows the bytes, which slack follows. Nothing unless they hold that many records.
  static std::optional<NarrowIntegers> open(std::string_view stored, std::size_t count);

  [[nodiscard]] std::size_t trailer_bytes() const { return trailer_bytes_; }
  [[nodiscard]] std::size_t width() const { return kPackedIntegerBytes + trailer_bytes_; }
  // Writes the next packed records. Slack follows them.
  void widen(std::size_t count, char* out);

 private:
  NarrowIntegers() = default;

  const char* in_ = nullptr;
  std::uint64_t previous_ = 0;
  std::size_t step_bytes_ = 0;
  std::size_t trailer_bytes_ = 0;
};

}  // namespace spillway
