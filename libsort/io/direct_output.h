// Writes a new file past the page cache, from pieces that come at any offsets and in any order.
//
// Direct writes must be aligned, and slices of a merge are not. So the file is divided into blocks,
// pieces are copied to their place in those, and whoever completes a block starts its write.
#pragma once

#include <map>

#include "libsort/io/preallocator.h"
#include "libsort/io/write_queue.h"

namespace spillway {

class DirectOutput {
 public:
  // The blocks at both ends of a thread's slice, and the one that it is in.
  static constexpr std::size_t kBlocksPerThread = 3;

  // Borrows all. `file` is empty, and try_direct_writes() has succeeded on it.
  DirectOutput(const File& file, BlockPool& pool, SharedQueue& queue,
               std::size_t write_behind_blocks)
      : file_(file), pool_(pool), writes_(queue, write_behind_blocks) {}

  // Thread-safe. No byte may be written twice.
  void write(std::uint64_t offset, std::string_view bytes);
  // Once all `size` bytes have come. The file is no longer direct afterwards.
  void finish(std::uint64_t size);

 private:
  struct PartialBlock {
    BlockPool::Block memory;
    std::size_t filled_bytes = 0;
  };

  BlockPool::Block add_to_partial(std::uint64_t offset, std::string_view bytes);

  const File& file_;
  BlockPool& pool_;
  std::mutex partial_mutex_;
  std::map<std::uint64_t, PartialBlock> partial_;  // By offset.
  Preallocator space_{file_};
  WriteQueue writes_;
};

}  // namespace spillway
