#include "libsort/engine/merge/packed_run_reader.h"

namespace spillway {

Extent PackedRunReader::seek(const Slice& slice) {
  found_by_seek_ = {};
  auto [before, lower] = blocks_.seek(slice);
  if (lower == nullptr) return before;
  const Batch first = next_block();
  const std::size_t count = blocks_.count_before(*lower, first);
  found_by_seek_ = first.slice(count, first.size);
  return before += first.slice(0, count).extent();
}

Batch PackedRunReader::next() {
  if (found_by_seek_.size > 0) return std::exchange(found_by_seek_, {});
  const Batch batch = next_block();
  if (batch.size == 0) blocks_.close();
  return batch;
}

// As much of it as precedes the end of the slice.
Batch PackedRunReader::next_block() {
  RunBlock* const block = blocks_.next();
  if (block == nullptr) return {};
  const Frame& frame = block->load(workspace_);
  const std::size_t records = frame.header.items;
  if (frame.header.kind != frame_kind_of(packing_) || records == 0 ||
      records != block->address().extent.records ||
      frame.stored.size() != records * packing_.width()) {
    throw block->damage("the block is not the one that the index lists");
  }
  const Batch batch{.size = records, .records = frame.stored.data(), .packing = &packing_};
  const Cut* const upper = blocks_.upper();
  return upper == nullptr ? batch : batch.slice(0, blocks_.count_before(*upper, batch));
}

}  // namespace spillway
