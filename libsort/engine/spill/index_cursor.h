// Walks the index of a run, holding that of one segment at a time.
#pragma once

#include "libsort/engine/spill/frame_read.h"

namespace spillway {

struct BlockAddress {
  const Segment* segment = nullptr;
  std::uint64_t offset = 0;
  std::uint32_t frame_bytes = 0;
  std::uint64_t position = 0;  // How many blocks of the run precede it.
  Extent before;               // And what they hold.
  Extent extent;
};

class IndexCursor {
 public:
  // Borrows both, and stands before the first block.
  IndexCursor(SpillStore& store, std::span<const Segment> segments);

  // Another cursor at the same block.
  [[nodiscard]] IndexCursor fork() const { return {store_, segments_, place_}; }

  // Moves to the next block. Returns false at the end.
  bool next(Workspace& workspace);
  [[nodiscard]] const BlockAddress& address() const { return place_.address; }
  [[nodiscard]] const KeyPrefix& first_key() const { return place_.block.first_key; }

 private:
  struct Place {
    std::size_t opened_segments = 0;
    std::shared_ptr<const std::string> index;
    std::string_view unread;
    std::uint32_t unread_blocks = 0;
    BlockInfo block;
    BlockAddress address;
  };

  IndexCursor(SpillStore& store, std::span<const Segment> segments, Place place)
      : store_(store), segments_(segments), place_(std::move(place)) {}

  void request_segment();
  void open_segment(Workspace& workspace);

  SpillStore& store_;
  std::span<const Segment> segments_;
  Place place_;
  Pages buffer_;                     // Only if the next index is read ahead.
  std::unique_ptr<FrameRead> read_;  // Declared last, so it ends before the buffer is freed.
};

// Reads all of `segment`. Throws Error (corrupt) unless it is just as it was written. Sets
// is_packed, which a manifest does not list.
void verify_segment(SpillStore& store, Segment& segment, Workspace& workspace);

}  // namespace spillway
