// Keeps a file's size and space ahead of the threads that write it.
//
// A write that extends a file holds the file's lock alone.
// The file grows in steps, since the runs give their space back only as the output needs it.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "libsort/io/file.h"

namespace spillway {

// Thread-safe.
class Preallocator {
 public:
  // Its user truncates the file in the end.
  explicit Preallocator(const File& file) : file_(file) {}
  // For a file that is written from `start` on, and is sure to reach `least_end`. It leaves the
  // size alone, and allocates nothing that will not be written.
  Preallocator(const File& file, std::uint64_t start, std::uint64_t least_end)
      : file_(file), least_end_(least_end), allocated_to_(start) {}

  // A failure is left for the write to meet, since it may still find room.
  void reach(std::uint64_t end);

 private:
  const File& file_;
  const std::optional<std::uint64_t> least_end_;
  std::mutex mutex_;
  std::atomic<std::uint64_t> allocated_to_ = 0;
};

}  // namespace spillway
