// Remembers recent records, so that a repeat need not cost a key and a place in the sort.
//
// It is a cache, so it may forget a record, and the sort then finds the repeat. It never takes a
// new record for an old one: it keeps copies, and compares them. It starts small, and each time
// that it fills up it starts over, larger if it may.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "libsort/base/pages.h"
#include "libsort/engine/buffer/item_sort.h"

namespace spillway {

// Several threads may call look_up() and is_full() at once, if none of them changes a note.
class RepeatCache {
 public:
  static constexpr std::size_t kLeastBytes = 32 * kKiB;
  static constexpr std::size_t kMostBytes = 96 * kMiB;
  // Buckets and copies both miss the processor's cache, so this many take each step together.
  static constexpr std::size_t kGroup = 64;

  // A copy follows such a word. Its note is the user's.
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

  // How many short records that much memory holds: two thirds of it are copies of 20 bytes.
  static std::size_t most_records(std::size_t bytes) { return std::min(bytes, kMostBytes) / 30; }

  // Finds or adds each of at most kGroup records, in order. Slack follows each. A new copy gets
  // `note`.
  void look_up(std::span<const std::string_view> records, std::uint32_t note, Found* found);

  // Once it is full it adds nothing, until it is cleared. A new one counts as full.
  [[nodiscard]] bool is_full() const { return is_full_.load(std::memory_order_relaxed); }
  void clear();
  void for_each(
      const std::function<void(std::string_view record, std::uint32_t note)>& visit) const;

 private:
  // A slot has a byte of the hash above the offset of a head, in heads. Offset 0 marks a free slot.
  // Threads share a bucket as two atomic pairs of slots, and a copy is whole before its slot is
  // set.
  using Bucket = std::array<std::uint64_t, 2>;
  using Slots = std::uint32_t __attribute__((vector_size(16)));

  static Slots slots_of(Bucket& bucket);
  [[nodiscard]] Bucket& bucket_of(std::uint64_t hash) const {
    return memory_.as<Bucket>()[(hash >> 32) * buckets_ >> 32];
  }
  [[nodiscard]] Head* likely_copy(std::uint64_t hash) const;
  Found find_or_add(std::string_view record, std::uint64_t hash, std::uint32_t note);
  std::uint32_t make_room(std::size_t heads);

  const std::size_t most_bytes_;
  Pages memory_;           // The buckets, and then the copies.
  std::size_t bytes_ = 0;  // In use.
  std::size_t buckets_ = 0;
  Head* copies_ = nullptr;
  std::atomic<bool> is_full_ = true;
  // The number of copies in the high half, and their heads in the low. It has a cache line to
  // itself.
  alignas(64) std::atomic<std::uint64_t> used_ = 0;
};

}  // namespace spillway
