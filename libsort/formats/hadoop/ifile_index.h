// The index of an IFile: for each partition three big-endian i64, then their CRC-32 as an i64.
#pragma once

#include <optional>
#include <vector>

#include <spillway/codec_split.h>
#include <spillway/codec_stream.h>

namespace spillway {

constexpr std::size_t kIFileCrcBytes = 4;  // At the end of each segment.

struct IFileSegment {
  std::uint64_t offset = 0;
  std::uint64_t plain_bytes = 0;   // Hadoop's rawLength: with the end marker, without the CRC.
  std::uint64_t stored_bytes = 0;  // Hadoop's partLength: with the CRC.

  [[nodiscard]] std::uint64_t end() const { return offset + stored_bytes; }
  bool operator==(const IFileSegment&) const = default;
};

using IFileIndex = std::vector<IFileSegment>;

// Writes each entry as it comes, so that its memory does not depend on the partitions.
class IFileIndexWriter {
 public:
  // Borrows `sink`.
  explicit IFileIndexWriter(ByteSink& sink) : sink_(sink) {}

  void append(const IFileSegment& segment);
  void finish();

 private:
  ByteSink& sink_;
  std::string entry_;
  std::uint32_t crc_ = 0;
};

// Judges only the size and the first offset, so that a damaged index is still recognised and
// reported. An lzop index never passes, since no lzop block starts at 0.
bool looks_like_ifile_index(const RandomSource& index);

// Throws Error (corrupt) unless the checksum holds and the segments cover `data` exactly.
IFileIndex read_ifile_index(const RandomSource& index, const RandomSource& data);

struct IFileLookup {
  std::optional<IFileSegment> segment;  // Nothing if there is no such partition.
  std::uint64_t partitions = 0;
};
// Checks as much, but keeps only one entry.
IFileLookup find_ifile_segment(const RandomSource& index, const RandomSource& data,
                               std::uint64_t partition);

}  // namespace spillway
