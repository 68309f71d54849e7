// One block of a run in memory. It is read, checked and expanded once, by the first thread that
// needs it, and all slices that it reaches into share it.
#pragma once

#include <mutex>

#include "libsort/engine/spill/index_cursor.h"

namespace spillway {

class RunBlock {
 public:
  // A record that shares no bytes with the one before, so that decoding can begin there.
  struct Restart {
    std::uint32_t offset = 0;
    std::uint32_t records_before = 0;
    std::uint32_t bytes_before = 0;
  };

  // Borrows `store`.
  RunBlock(SpillStore& store, const BlockAddress& address)
      : store_(store),
        address_(address),
        read_(store, *address.segment, address.offset, address.frame_bytes) {}

  [[nodiscard]] const BlockAddress& address() const { return address_; }
  // Then it is one record, which load_long() reads, and takes no block of the pool.
  [[nodiscard]] bool is_long() const { return address_.frame_bytes > store_.block_bytes(); }

  // Before any thread can load it. Starts the read, if the store reads this file ahead.
  void read_ahead();

  // Both are thread-safe. The frame is no longer compressed or narrowed, and slack follows it.
  const Frame& load(Workspace& workspace);
  std::span<const Restart> restarts();

  // The record is the frame's stored bytes, which lie in `pages`.
  Frame load_long(Pages& pages, Workspace& workspace);

  [[nodiscard]] Error damage(const std::string& cause) const {
    return damaged_run(address_.segment->file->file(), address_.offset, cause);
  }

 private:
  void expand(Frame& frame, Workspace& workspace);
  void widen(Frame& frame, Workspace& workspace);
  std::string_view set_aside(const Frame& frame, Workspace& workspace) const;

  SpillStore& store_;
  const BlockAddress address_;
  std::mutex mutex_;  // Guards the rest.
  std::optional<Frame> frame_;
  std::vector<Restart> restarts_;
  SpillStore::Block memory_;
  FrameRead read_;  // Declared last, so it ends before the memory goes back to the pool.
};

}  // namespace spillway
