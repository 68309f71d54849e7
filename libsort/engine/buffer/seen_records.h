// Filters out the records of a chunk that are identical to earlier ones.
//
// Both ways list the numbers of the new ones among the first `records` in `fresh`, and return how
// many there are.
#pragma once

#include <shared_mutex>

#include "libsort/engine/buffer/batch_sorter.h"
#include "libsort/engine/buffer/repeat_cache.h"

namespace spillway {

// Compares only these records, and adds one to its first's count for each repeat.
std::size_t count_repeats(RepeatCache& cache, const Arrivals& arrivals, std::size_t records,
                          std::uint32_t* fresh, std::uint32_t* counts);

// What all threads of a sort have seen. Thread-safe.
class SeenRecords {
 public:
  SeenRecords(std::size_t most_bytes, Allocator* allocator) : cache_(most_bytes, allocator) {}

  // Tickets give the chunks' order in the input. A record that only a later chunk has had is new,
  // since it matters which of equal keys comes first.
  std::size_t drop_repeats(std::uint64_t ticket, const Arrivals& arrivals, std::size_t records,
                           std::uint32_t* fresh);

 private:
  void clear_if_full();

  RepeatCache cache_;        // Its notes are tickets.
  std::shared_mutex mutex_;  // Held alone to clear it.
};

}  // namespace spillway
