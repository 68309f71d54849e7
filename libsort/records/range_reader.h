// Reads the records of a plain regular file from any offset, for a search or for one thread's
// range.
#pragma once

#include <string>

#include "libsort/base/bytes.h"
#include "libsort/io/io.h"
#include "libsort/records/record_scanner.h"

namespace spillway {

// Reads start small, as a probe needs, and double. Use it from one thread at a time.
class RangeReader {
 public:
  static constexpr std::size_t kMostReadBytes = 32 * kKiB;

  // Borrows `queue` and `file`. The framing has no quotes.
  RangeReader(IoQueue& queue, const File& file, const RecordFraming& framing)
      : queue_(queue), file_(file), framing_(framing) {}

  // Both are places where a record starts, or the end of the file.
  void seek(std::uint64_t begin, std::uint64_t end);
  // Begins with the first record that starts at or after `offset`, and returns where that is.
  std::uint64_t seek_near(std::uint64_t offset, std::uint64_t end);

  // Whole records, each with its terminator, and followed by slack. None at the end of the range.
  std::string_view next();
  // Only the first of those.
  std::string_view next_record();

 private:
  bool fill();

  IoQueue& queue_;
  const File& file_;
  const RecordFraming framing_;
  std::uint64_t offset_ = 0;  // Of the next read.
  std::uint64_t end_ = 0;
  std::size_t read_bytes_ = 0;
  std::string buffer_;
  std::size_t given_ = 0;  // given_ <= whole_ <= size_, in the buffer.
  std::size_t whole_ = 0;
  std::size_t size_ = 0;
};

}  // namespace spillway
