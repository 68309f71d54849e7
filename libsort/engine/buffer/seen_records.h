// Filters out the records of a chunk that are identical to earlier ones.
#pragma once

#include <shared_mutex>

#include "libsort/engine/buffer/batch_sorter.h"
#include "libsort/engine/buffer/repeat_cache.h"

namespace spillway {

// What all threads of a sort have seen. Thread-safe.
class SeenRecords {
 public:
  SeenRecords(std::size_t most_bytes, Allocator* allocator) : cache_(most_bytes, allocator) {}

  // Lists the numbers of the new ones among the first `records` in `fresh`, and returns how many
  // there are. Tickets give the chunks' order in the input. A record that only a later chunk has
  // had is new, since it matters which of equal keys comes first.
  std::size_t drop_repeats(std::uint64_t ticket, const Arrivals& arrivals, std::size_t records,
                           std::uint32_t* fresh);

 private:
  void clear_if_full();

  RepeatCache cache_;        // Its notes are tickets.
  std::shared_mutex mutex_;  // Held alone to clear it.
};

}  // namespace spillway
