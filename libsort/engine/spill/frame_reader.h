// Reads a spill file or a run file from start to end, with no knowledge of the sort that wrote it.
#pragma once

#include "libsort/base/byte_cursor.h"
#include "libsort/engine/spill/integer_block.h"
#include "libsort/engine/spill/run_format.h"
#include "libsort/io/io.h"
#include "libsort/records/pair_layout.h"

namespace spillway {

// Every frame is verified. A segment ends with its index, so a cut shows unless it falls between
// two segments of a spill file. Use it from one thread at a time.
class FrameReader {
 public:
  // Borrows `source`.
  explicit FrameReader(ByteSource& source);

  static bool has_magic(std::string_view head);

  // A frame of records in a run file, and how many precede it in its segment.
  struct Place {
    std::uint64_t offset = 0;
    std::uint32_t unindexed_frames = 0;
  };
  // Only from their headers, so it leaves any damage to be found when the frames are read.
  static std::vector<Place> list_frames(IoQueue& queue, const File& run_file);
  // Goes on with `source`, which stands at that place.
  void jump_to(const Place& place, ByteSource& source);

  // Moves to the next frame. Returns false at the end of the file.
  bool next_frame();
  [[nodiscard]] const FrameHeader& header() const { return header_; }
  [[nodiscard]] std::uint64_t offset() const { return offset_; }

  // Then its records are pairs in this layout, and it must end with its last frame.
  [[nodiscard]] bool is_run_file() const { return is_run_file_; }
  static PairLayout run_file_layout() { return PairLayout(UINT32_MAX); }

  [[nodiscard]] bool holds_records() const { return spillway::holds_records(header_.kind); }
  // This frame's next record, with its trailer. It is valid until the next call.
  bool next_record(std::string_view& record);

 private:
  void check_place();
  std::string_view take_coded();
  std::string_view take_fixed();
  std::string_view take_integer();
  std::string_view decompress();
  [[nodiscard]] Error damaged(const std::string& cause) const;

  const File named_;  // Not open: it only gives messages the name.
  ByteCursor input_;
  FrameHeader header_;
  std::uint64_t offset_ = 0;
  std::string_view stored_;
  std::optional<std::string_view> unread_;  // Nothing until the frame has been opened.
  std::uint32_t unread_records_ = 0;
  bool is_run_file_ = false;
  std::uint32_t unindexed_frames_ = 0;
  std::uint8_t codec_id_ = 0;
  std::unique_ptr<BlockCodec> codec_;
  Pages plain_;
  std::string record_;
  std::optional<NarrowIntegers> integers_;
  Packing::Room room_{};
};

}  // namespace spillway
