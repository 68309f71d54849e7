// What Hadoop's file formats have in common: they hold pairs of serialized keys and values.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "libsort/formats/hadoop/java_bytes.h"

#include <spillway/error.h>

namespace spillway {

struct Pair {
  std::string_view key;
  std::string_view value;
};

// A split: the bytes [start, end) of a file, which may reach past its end.
struct ByteRange {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

// Use a reader or a writer from one thread at a time.
class PairReader {
 public:
  virtual ~PairReader() = default;
  // Sets `pair`, whose bytes last until the next call. Checksums follow their data, so only the
  // final `false` vouches for all that was read. Throws Error, naming the file and the place.
  virtual bool next(Pair& pair) = 0;
  // Where the last pair is, for messages: "'a.seq' at offset 96".
  [[nodiscard]] virtual std::string place() const = 0;
};

class PairWriter {
 public:
  virtual ~PairWriter() = default;
  // Copies the bytes.
  virtual void append(const Pair& pair) = 0;
  // Follows the last pair of each partition, even an empty one. Only an IFile records it.
  virtual void end_partition() {}
  // Writes whatever is still held.
  virtual void finish() = 0;
};

// For writers: throws Error (limit) if Hadoop's length fields cannot hold `size`.
inline std::int64_t java_length(std::size_t size) {
  if (size <= kMaxJavaLength) return static_cast<std::int64_t>(size);
  throw Error(ErrorCode::limit, "cannot write a record of " + std::to_string(size) +
                                    " bytes: Hadoop's formats hold less than 2 GiB in one");
}

}  // namespace spillway
