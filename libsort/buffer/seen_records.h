// Finds records that are identical to earlier ones, before they cost a key and a place in the sort.
//
// It is a cache, so it may forget a record, and the sort then finds the repeat. It never takes a
// new record for an old one: it keeps copies, and compares them. It starts small, and each time
// that it fills up it starts over, larger if it may.
#pragma once

#include <cstdint>
#include <string_view>

#include "libsort/base/pages.h"
#include "libsort/buffer/batch_sorter.h"

namespace spillway {

class SeenRecords {
 public:
  static constexpr std::size_t kLeastBytes = 32 * kKiB;
  static constexpr std::size_t kMostBytes = 96 * kMiB;

  SeenRecords(std::size_t most_bytes, Allocator* allocator);

  // How many short records that much memory holds.
  static std::size_t most_records(std::size_t bytes) { return bytes / sizeof(Bucket); }

  // Lists the numbers of the new ones among the first `records` in `fresh`, and returns how many.
  // With `counts`, only these records are compared, and each repeat adds one to its first's count.
  std::size_t sift(const Arrivals& arrivals, std::size_t records, std::uint32_t* fresh,
                   std::uint32_t* counts);

 private:
  // A slot has a byte of the hash above the offset of a copy in words of four bytes. A copy follows
  // such a word with its size above its number. Offset 0 marks a free slot.
  using Bucket = std::uint32_t __attribute__((vector_size(16)));

  void start_over(std::size_t bytes);
  [[nodiscard]] Bucket& bucket_of(std::uint64_t hash) const {
    return memory_.as<Bucket>()[(hash >> 32) * buckets_ >> 32];
  }
  [[nodiscard]] const char* likely_copy(std::uint64_t hash) const;
  // Returns its earlier copy. If there is none, makes one where there is room.
  const char* find_or_add(std::string_view record, std::uint64_t hash, std::size_t number);

  const std::size_t most_bytes_;
  Pages memory_;           // The buckets, and then the copies.
  std::size_t bytes_ = 0;  // In use.
  std::size_t buckets_ = 0;
  char* copies_ = nullptr;
  std::size_t copied_bytes_ = 0;
  std::size_t added_ = 0;
  bool is_full_ = false;
};

}  // namespace spillway
