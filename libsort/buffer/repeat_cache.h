// Remembers recent records, so that a repeat need not cost a key and a place in the sort.
//
// It is a cache, so it may forget a record, and the sort then finds the repeat. It never takes a
// new record for an old one: it keeps copies, and compares them. It starts small, and each time
// that it fills up it starts over, larger if it may.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "libsort/base/pages.h"
#include "libsort/buffer/radix_sort.h"

namespace spillway {

// Use it from one thread at a time.
class RepeatCache {
 public:
  static constexpr std::size_t kLeastBytes = 32 * kKiB;
  static constexpr std::size_t kMostBytes = 96 * kMiB;
  // Buckets and copies both miss the processor's cache, so this many take each step together.
  static constexpr std::size_t kGroup = 64;

  // A copy follows such a word. Its note is the user's, and starts as 0.
  struct Head {
    std::uint32_t note : kNumberBits;
    std::uint32_t size : 32 - kNumberBits;
  };
  static constexpr std::uint32_t kMostNote = kNumberMask;

  struct Found {
    Head* head;  // Null if there is no room for the record.
    bool is_repeat;
  };

  RepeatCache(std::size_t most_bytes, Allocator* allocator);

  // How many short records that much memory holds.
  static std::size_t most_records(std::size_t bytes) { return bytes / sizeof(Bucket); }

  // Finds or adds each of at most kGroup records, in order. Slack follows each.
  void look_up(std::span<const std::string_view> records, Found* found);

  // Once it is full it adds nothing, until it is cleared.
  [[nodiscard]] bool is_full() const { return is_full_; }
  void clear();
  void for_each(
      const std::function<void(std::string_view record, std::uint32_t note)>& visit) const;

 private:
  // A slot has a byte of the hash above the offset of a head, in heads. Offset 0 marks a free slot.
  using Bucket = std::uint32_t __attribute__((vector_size(16)));

  [[nodiscard]] Bucket& bucket_of(std::uint64_t hash) const {
    return memory_.as<Bucket>()[(hash >> 32) * buckets_ >> 32];
  }
  [[nodiscard]] Head* likely_copy(std::uint64_t hash) const;
  Found find_or_add(std::string_view record, std::uint64_t hash);

  const std::size_t most_bytes_;
  Pages memory_;           // The buckets, and then the copies.
  std::size_t bytes_ = 0;  // In use.
  std::size_t buckets_ = 0;
  Head* copies_ = nullptr;
  std::size_t used_heads_ = 0;  // The size of the copies.
  std::size_t added_ = 0;
  bool is_full_ = false;
};

}  // namespace spillway
