// Looks up the collation weights of a short text without a branch for each character.
#pragma once

#include <atomic>
#include <optional>
#include <span>

#include "libsort/base/bytes.h"

namespace spillway {

// What a table has for one code point: its weights in the low seven bytes, and in the top byte
// their number and these flags. It is 0 until it has been learnt. Threads share it as an atomic.
using WeightEntry = std::uint64_t;

constexpr WeightEntry kHasWeights = WeightEntry{0x80} << 56;
constexpr WeightEntry kMayContract = WeightEntry{0x40} << 56;  // With the character after it.
constexpr WeightEntry kMayFollow = kMayContract >> 1;          // With the one before it.
constexpr WeightEntry kLacksWeights = WeightEntry{0x10} << 56;
constexpr std::size_t kMostEntryBytes = 7;

inline WeightEntry make_weight_entry(std::string_view weights) {
  if (weights.size() > kMostEntryBytes) return kLacksWeights;
  std::array<char, sizeof(WeightEntry)> bytes{};
  std::ranges::copy(weights, bytes.begin());
  return std::bit_cast<WeightEntry>(bytes) | weights.size() << 56 | kHasWeights;
}

inline char* put_weights(WeightEntry entry, char* out) {
  store(out, entry);
  return out + (entry >> 56 & kMostEntryBytes);
}

// A text as one code point for each byte. That covers the Latin, Greek, Cyrillic, Hebrew and Arabic
// scripts, whose characters have at most two bytes.
class CodePoints {
 public:
  static constexpr std::size_t kMostBytes = 256;
  using Buffer = std::array<char, kMostBytes * kMostEntryBytes + kSlackBytes>;

  // Stands for the second byte of a character. Every table has this entry for it.
  static constexpr std::uint16_t kContinuation = 0x800;
  static constexpr WeightEntry kContinuationEntry = kHasWeights | kMayContract;

  // False if the text is too long, or has longer or malformed characters. Reads into the slack.
  bool decode(std::string_view text, bool is_utf8) {
    using Bytes = std::uint8_t __attribute__((vector_size(8)));
    using Points = std::int16_t __attribute__((vector_size(16)));
    size_ = text.size();
    if (size_ > kMostBytes) return false;
    const std::int16_t most_alone = is_utf8 ? 0x7f : 0xff;
    const auto widen = [&](std::size_t at) {
      return __builtin_convertvector(load<Bytes>(text.data() + at), Points);
    };
    constexpr Points kPlaces = {0, 1, 2, 3, 4, 5, 6, 7};
    Points faults{};
    for (std::size_t at = 0; at < size_; at += sizeof(Bytes)) {
      const auto left = static_cast<std::int16_t>(size_ - at);
      const Points bytes = widen(at) & (kPlaces < left);
      const Points next = widen(at + 1) & (kPlaces + 1 < left);
      const Points is_alone = bytes <= most_alone;
      const Points is_lead = ~is_alone & (bytes >= 0xc0);
      const Points is_continued = (next > most_alone) & (next < 0xc0);
      faults |= (is_lead ^ is_continued) | (is_lead & ((bytes < 0xc2) | (bytes >= 0xe0)));
      const Points points = (is_alone & bytes) | (is_lead & ((bytes & 0x1f) << 6 | (next & 0x3f))) |
                            (~(is_alone | is_lead) & kContinuation);
      std::memcpy(&points_[at], &points, sizeof points);
    }
    return flag_bits(faults) == 0 && (size_ == 0 || points_[0] != kContinuation);
  }

  [[nodiscard]] std::span<const std::uint16_t> all() const { return {points_.data(), size_}; }

  // The weights that `table` has for them, joined. Nothing if an entry lacks its weights, or if two
  // neighbours may contract.
  std::optional<std::string_view> join(WeightEntry* table, Buffer& buffer) const {
    char* out = buffer.data();
    WeightEntry in_all = kHasWeights;
    WeightEntry in_neighbours = 0;
    WeightEntry before = 0;
    for (const std::uint16_t point : all()) {
      const WeightEntry entry = std::atomic_ref(table[point]).load(std::memory_order_relaxed);
      out = put_weights(entry, out);
      in_all &= entry;
      in_neighbours |= before >> 1 & entry;
      before = entry;
    }
    if (in_all == 0 || (in_neighbours & kMayFollow) != 0) return std::nullopt;
    return std::string_view(buffer.data(), out);
  }

 private:
  std::array<std::uint16_t, kMostBytes> points_;
  std::size_t size_ = 0;
};

}  // namespace spillway
