// Reads a large file past the page cache, far enough ahead to keep its device busy.
#pragma once

#include <atomic>

#include "libsort/io/piece_source.h"

namespace spillway {

// Throws at the end if the file has shrunk or changed.
class DirectPieces final : public PieceSource {
 public:
  // Sets O_DIRECT on `file`, which nobody shares, if little of it is in the page cache and it can
  // be read that way into buffers of this layout.
  static bool try_to_bypass_cache(const File& file, const PieceLayout& layout);

  // That has succeeded. Borrows `queue` and `read_bytes`, which it adds to.
  DirectPieces(IoQueue& queue, File file, const PieceLayout& layout, unsigned depth,
               std::atomic<std::uint64_t>& read_bytes);

  std::size_t next(Pages& buffer, std::size_t wanted_bytes) override;
  void skip(std::uint64_t bytes) override;
  [[nodiscard]] bool at_end() const override { return at_end_; }

 private:
  struct Read {
    explicit Read(IoQueue& queue) : transfer(queue) {}
    Pages buffer;
    std::size_t size = 0;
    Transfer transfer;  // Declared last, so it ends before the buffer is freed.
  };

  void start_read(Pages buffer, std::size_t size);

  IoQueue& queue_;
  const File file_;
  const ChangeCheck change_check_;
  const PieceLayout layout_;
  const unsigned depth_;
  std::atomic<std::uint64_t>& read_bytes_;
  std::uint64_t requested_to_ = 0;
  std::size_t unwanted_bytes_ = 0;  // At the start of the next piece.
  bool at_end_ = false;
  std::deque<Read> reads_;
};

}  // namespace spillway
