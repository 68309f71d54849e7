// When to bypass the page cache, and when to compress spills. These are pure functions of what was
// observed, so that tests and forecasts can ask them too.
#pragma once

#include <cstdint>
#include <optional>

namespace spillway {

// The cache is faster than the disk while a file fits. One that does not is written out and read
// back all the same, and pushes out everything else. Half is left for the sort's other files.
constexpr bool overflows_cache(std::uint64_t bytes, std::uint64_t free_memory_bytes) {
  return bytes > free_memory_bytes / 2;
}

struct SpillObservation {
  std::uint64_t free_memory_bytes = 0;            // At the first spill.
  std::optional<std::uint64_t> free_space_bytes;  // Likewise.
  std::uint64_t temp_bytes = 0;                   // On disk now.
  std::optional<std::uint64_t> bytes_to_come;     // Before compression.

  // The blocks since the speed was last judged. All are 0 until there are enough of them.
  struct Sample {
    std::uint64_t plain_bytes = 0;
    std::uint64_t stored_bytes = 0;
    double waited_seconds = 0;  // For the disk, by all writers together.

    // It starts anew with its first wait, since the bytes before that only filled the write queue.
    void add(const Sample& more);
    // It is long beside the write queue, which hides a slow disk until it is full. But long waits
    // leave no doubt, and every byte before the choice is dear.
    [[nodiscard]] bool is_complete(std::uint64_t queue_bytes) const;
  } sample;
};

struct SpillChoice {
  enum class Compression { none, fast, strong };

  bool is_direct = false;
  Compression compression = Compression::none;
  bool is_short_of_space = false;
  bool is_incompressible = false;
};

// Compression for speed is taken back once nobody waits for the disk, or if it saves next to
// nothing.
SpillChoice choose_spilling(const SpillObservation& seen, SpillChoice choice);

}  // namespace spillway
