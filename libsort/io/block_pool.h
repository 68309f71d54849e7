// The aligned blocks of memory through which spills and direct output pass.
//
// A block is in one of four states, and its Block handle says who owns it:
//
//   free       in the pool
//   filling    held by one writer
//   in flight  held by a write or a read, which lets go of it only when the kernel has
//   pinned     held by a loaded block of a run, until the last slice that needs it has ended
//
// The pool itself never makes anybody wait. Write-behind and the merge's schedule each keep to a
// number of blocks that the memory plan has provided for.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "libsort/base/pages.h"

namespace spillway {

class Uring;

// Thread-safe.
class BlockPool {
  struct Slab;
  struct GiveBack {
    Slab* slab;
    void operator()(char* block) const noexcept;
  };

 public:
  // Slack follows its bytes.
  using Block = std::unique_ptr<char, GiveBack>;

  // Memory comes in slabs of up to `slab_bytes`. Borrows `allocator`, which may be null.
  BlockPool(std::size_t block_bytes, std::size_t slab_bytes, Allocator* allocator);

  // The memory that one block takes.
  static constexpr std::size_t stride(std::size_t block_bytes) {
    return block_bytes + Allocator::kAlignment;
  }
  [[nodiscard]] std::size_t block_bytes() const { return block_bytes_; }

  Block take();
  // Frees the slabs that have no block in use.
  void trim();

  // Registers the slabs with `ring` from now on, as far as the system allows. Borrows it.
  void register_with(Uring& ring);
  // The registered buffer that `block` lies in.
  static std::optional<unsigned> registered_buffer(const Block& block);

 private:
  static constexpr unsigned kUnregistered = -1;

  struct Slab {
    Slab(BlockPool& owner, Pages pages) : pool(owner), memory(std::move(pages)) {}

    BlockPool& pool;
    Pages memory;
    std::size_t blocks_in_use = 0;
    std::atomic<unsigned> buffer = kUnregistered;
  };
  struct FreeBlock {
    char* data;
    Slab* slab;
  };

  void add_slab();
  void try_to_register(Slab& slab);

  const std::size_t block_bytes_;
  const std::size_t most_blocks_per_slab_;
  Allocator* const allocator_;

  std::mutex mutex_;  // Guards the rest.
  std::list<Slab> slabs_;
  std::size_t blocks_ = 0;
  std::vector<FreeBlock> free_;  // The last was used last, and may still be in the cache.
  Uring* ring_ = nullptr;
  std::vector<bool> buffers_in_use_;
  std::size_t lockable_bytes_ = 0;
};

}  // namespace spillway
