// Keeps a file's size and space ahead of the threads that write it.
//
// A write that extends a file holds the file's lock alone.
// The file grows in steps, since the runs give their space back only as the output needs it.
#pragma once

#include <atomic>
#include <mutex>

#include "libsort/io/file.h"

namespace spillway {

// Thread-safe. Its user truncates the file in the end.
class Preallocator {
 public:
  explicit Preallocator(const File& file) : file_(file) {}

  // A failure is left for the write to meet, since it may still find room.
  void reach(std::uint64_t end);

 private:
  const File& file_;
  std::mutex mutex_;
  std::atomic<std::uint64_t> allocated_to_ = 0;
};

}  // namespace spillway
