// Reads a spill file from start to end, with no knowledge of the sort that wrote it.
#pragma once

#include "libsort/format/byte_cursor.h"
#include "libsort/format/run_format.h"

namespace spillway {

// Every frame is verified. A segment ends with its index, so a cut shows unless it falls between
// two segments. Use it from one thread at a time.
class FrameReader {
 public:
  // Borrows `source`.
  explicit FrameReader(ByteSource& source);

  static bool has_magic(std::string_view head);

  // Moves to the next frame. Returns false at the end of the file.
  bool next_frame();
  [[nodiscard]] const FrameHeader& header() const { return header_; }
  [[nodiscard]] std::uint64_t offset() const { return offset_; }

  // Visits this frame's records, with their trailers. An index has none.
  void read_records(const std::function<void(std::string_view record)>& visit);

 private:
  std::string_view decompress();
  [[nodiscard]] Error damaged(const std::string& cause) const;

  const File named_;  // Not open: it only gives messages the name.
  ByteCursor input_;
  FrameHeader header_;
  std::uint64_t offset_ = 0;
  std::string_view stored_;
  std::uint32_t unindexed_frames_ = 0;
  std::uint8_t codec_id_ = 0;
  std::unique_ptr<BlockCodec> codec_;
  Pages plain_;
  std::string record_;
};

}  // namespace spillway
