#pragma once

#include "libsort/engine/spill/run_format.h"
#include "libsort/engine/spill/spill_store.h"

namespace spillway {

struct Frame {
  FrameHeader header;
  std::string_view stored;
};

// Reads one frame of a spill file and checks it. One thread may start it and another finish it.
// Destroying it waits for the read.
class FrameRead final : private SharedQueue::Operation {
 public:
  // Borrows the store and the segment's file.
  FrameRead(SpillStore& store, const Segment& segment, std::uint64_t offset, std::size_t size)
      : store_(store),
        file_(*segment.file),
        offset_(offset),
        written_at_(offset - segment.moved_bytes),
        size_(size) {}
  FrameRead(const FrameRead&) = delete;
  FrameRead& operator=(const FrameRead&) = delete;
  ~FrameRead() override { settle(); }

  // Whether start() may be called. The read is under way after the store's next submit().
  [[nodiscard]] bool can_start() const { return file_.device() != nullptr; }
  // It first waits for the frame to be written. An urgent read passes those that are waiting.
  void start(char* into, std::optional<unsigned> buffer = std::nullopt);
  using Operation::is_urgent;

  // `into` is aligned, and the same as for start(). Throws Error (io or corrupt).
  Frame finish(char* into, Workspace& workspace);

 private:
  void settle() noexcept;

  SpillStore& store_;
  const SpillFile& file_;
  const std::uint64_t offset_;
  const std::uint64_t written_at_;
  const std::size_t size_;
  SharedQueue* queue_ = nullptr;  // Null until it is started.
};

}  // namespace spillway
