#include "libsort/io/direct_output.h"

#include <unistd.h>

#include <cerrno>

#include "libsort/base/bytes.h"

namespace spillway {

void DirectOutput::write(std::uint64_t offset, std::string_view bytes) {
  space_.reach(offset + bytes.size());
  const std::size_t block_bytes = pool_.block_bytes();
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, block_bytes - offset % block_bytes);
    BlockPool::Block block;
    if (piece.size() == block_bytes) {
      block = pool_.take();
      piece.copy(block.get(), block_bytes);
    } else {
      block = add_to_partial(offset, piece);
    }
    if (block) writes_.write(file_, std::move(block), block_bytes, offset - offset % block_bytes);
    offset += piece.size();
    bytes.remove_prefix(piece.size());
  }
}

// Returns the block if that has completed it.
BlockPool::Block DirectOutput::add_to_partial(std::uint64_t offset, std::string_view bytes) {
  const std::size_t within = offset % pool_.block_bytes();
  std::unique_lock lock(partial_mutex_);
  const auto place = partial_.try_emplace(offset - within).first;
  PartialBlock& block = place->second;
  if (!block.memory) block.memory = pool_.take();
  lock.unlock();
  bytes.copy(block.memory.get() + within, bytes.size());
  lock.lock();
  if ((block.filled_bytes += bytes.size()) < pool_.block_bytes()) return nullptr;
  return std::move(partial_.extract(place).mapped().memory);
}

void DirectOutput::finish(std::uint64_t size) {
  writes_.flush();
  if (!file_.set_direct(false) || ftruncate(file_.fd(), static_cast<off_t>(size)) != 0) {
    throw file_.write_failure(errno);
  }
  for (const auto& [offset, last] : std::exchange(partial_, {})) {
    write_fully(plain_queue(), file_, {last.memory.get(), last.filled_bytes}, offset);
  }
}

}  // namespace spillway
