#include "libsort/parquet/chunk_schedule.h"

namespace spillway::parquet_files {
void ChunkSchedule::add(const std::shared_ptr<RowGroupWriter>& group) {
  // Tiny chunks are mostly allocation, for which threads would only wait on each other.
  if (group->bytes() / group->leaves() < 32 * kKiB) {
    drain();
    for (std::size_t leaf = 0; leaf < group->leaves(); ++leaf) {
      group->open(leaf, false);
      group->encode(leaf);
      group->close(leaf);
    }
    return;
  }
  const Team::Lock lock = file_.team.lock();
  for (std::size_t leaf = 0; leaf < group->leaves(); ++leaf) chunks_.push_back({group, leaf});
  held_bytes_ += group->bytes();
  open_chunks(lock);
}

void ChunkSchedule::await_room(std::size_t filling_bytes) {
  file_.team.await_short(
      [&] { return chunks_.empty() || held_bytes_ + filling_bytes < row_group_bytes_ / 2 * 3; });
}

void ChunkSchedule::drain() {
  file_.team.await_short([&] { return chunks_.empty(); });
}

bool ChunkSchedule::can_open() const {
  if (open_chunks_ == chunks_.size()) return false;
  return open_chunks_ == 0 ||
         (open_chunks_ < file_.team.size() * kChunksPerThread &&
          open_bytes_ - chunks_.front().bytes() + chunks_[open_chunks_].bytes() <=
              row_group_bytes_ / 4);
}

void ChunkSchedule::open_chunks(const Team::Lock& lock) {
  while (can_open()) {
    Chunk& chunk = chunks_[open_chunks_];
    chunk.group->open(chunk.leaf, open_chunks_ > 0);
    ++open_chunks_;
    open_bytes_ += chunk.bytes();
    file_.team.post_short(lock, [this, &chunk, writing = file_.writing](unsigned /*member*/) {
      writing([&] { encode(chunk); });
    });
  }
}

// Whoever finds the oldest chunk encoded closes it. Once the last is gone, so may this object be.
void ChunkSchedule::encode(Chunk& chunk) {
  chunk.group->encode(chunk.leaf);
  Team::Lock lock = file_.team.lock();
  chunk.is_encoded = true;
  while (!is_closing_ && !chunks_.empty() && chunks_.front().is_encoded) {
    const Chunk& oldest = chunks_.front();
    is_closing_ = true;
    lock.unlock();
    oldest.group->close(oldest.leaf);
    lock.lock();
    is_closing_ = false;
    --open_chunks_;
    open_bytes_ -= oldest.bytes();
    held_bytes_ -= oldest.bytes();
    chunks_.pop_front();
    open_chunks(lock);
  }
}

}  // namespace spillway::parquet_files
