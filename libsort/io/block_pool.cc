#include "libsort/io/block_pool.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "libsort/base/bytes.h"
#include "libsort/base/system_calls.h"
#include "libsort/io/uring.h"

namespace spillway {
namespace {

// The limit is for all of a user's processes together, and rings count towards it too.
std::size_t share_of_lockable_bytes() {
  rlimit limit{};
  if (geteuid() == 0) return SIZE_MAX;
  return getrlimit(RLIMIT_MEMLOCK, &limit) == 0 ? limit.rlim_cur / 2 : 0;
}

}  // namespace

BlockPool::BlockPool(std::size_t block_bytes, std::size_t slab_bytes, Allocator* allocator)
    : block_bytes_(block_bytes),
      most_blocks_per_slab_(std::max<std::size_t>(slab_bytes / stride(block_bytes), 1)),
      allocator_(allocator) {}

BlockPool::Block BlockPool::take() {
  const std::lock_guard lock(mutex_);
  if (free_.empty()) add_slab();
  const auto [data, slab] = free_.back();
  free_.pop_back();
  ++slab->blocks_in_use;
  return {data, GiveBack{slab}};
}

void BlockPool::GiveBack::operator()(char* block) const noexcept {
  const std::lock_guard lock(slab->pool.mutex_);
  --slab->blocks_in_use;
  slab->pool.free_.push_back({block, slab});  // add_slab() has made room.
}

void BlockPool::add_slab() {
  const std::size_t blocks = std::clamp<std::size_t>(blocks_, 1, most_blocks_per_slab_);
  if (free_.capacity() < blocks_ + blocks) free_.reserve(2 * (blocks_ + blocks));
  Pages memory(blocks * stride(block_bytes_) - kSlackBytes, allocator_);
  // A fork in the middle of a direct transfer may leave its bytes in the child: see open(2).
  if (allocator_ == nullptr) hint(madvise(memory.data(), memory.size(), MADV_DONTFORK));
  Slab& slab = slabs_.emplace_back(*this, std::move(memory));
  for (std::size_t i = blocks; i-- > 0;) {
    free_.push_back({slab.memory.data() + i * stride(block_bytes_), &slab});
  }
  blocks_ += blocks;
  try_to_register(slab);
}

void BlockPool::trim() {
  const std::lock_guard lock(mutex_);
  blocks_ -=
      std::erase_if(free_, [](const FreeBlock& block) { return block.slab->blocks_in_use == 0; });
  slabs_.remove_if([&](const Slab& slab) {
    if (slab.blocks_in_use == 0 && slab.buffer != kUnregistered) {
      ring_->unregister_buffer(slab.buffer);
      buffers_in_use_[slab.buffer] = false;
      lockable_bytes_ += slab.memory.size();
    }
    return slab.blocks_in_use == 0;
  });
}

void BlockPool::register_with(Uring& ring) {
  const std::lock_guard lock(mutex_);
  buffers_in_use_.assign(Uring::kMostBuffers, false);
  ring_ = &ring;
  lockable_bytes_ = share_of_lockable_bytes();
  for (Slab& slab : slabs_) try_to_register(slab);
}

void BlockPool::try_to_register(Slab& slab) {
  const auto unused = std::find(buffers_in_use_.begin(), buffers_in_use_.end(), false);
  if (unused == buffers_in_use_.end() || slab.memory.size() > lockable_bytes_) return;
  const auto number = static_cast<unsigned>(unused - buffers_in_use_.begin());
  if (!ring_->register_buffer(number, {slab.memory.data(), slab.memory.size()})) {
    lockable_bytes_ = 0;
    return;
  }
  *unused = true;
  lockable_bytes_ -= slab.memory.size();
  slab.buffer = number;
}

std::optional<unsigned> BlockPool::registered_buffer(const Block& block) {
  const unsigned number = block.get_deleter().slab->buffer;
  return number == kUnregistered ? std::nullopt : std::optional(number);
}

}  // namespace spillway
