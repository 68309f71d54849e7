#include "libsort/engine/merge/slice_blocks.h"

namespace spillway {

SliceBlocks::Start SliceBlocks::seek(const Slice& slice) {
  slice_ = &slice;
  block_ = nullptr;
  is_last_ = false;
  if (slice.parts.empty()) {
    whole_run_ = std::make_unique<IndexCursor>(run_.store(), run_.segments());
    rest_ = whole_run_.get();
    unrequested_blocks_ = rest_->next(workspace_) ? run_.blocks() : 0;
    read_rest_ahead();
    return {};
  }
  const RunPart& part = slice.parts[number_];
  unopened_ = part.shared;
  rest_ = part.rest.get();
  unrequested_blocks_ = part.rest_blocks;
  return {part.before, part.starts_earlier ? &*slice.lower : nullptr};
}

RunBlock* SliceBlocks::next() {
  if (!unopened_.empty()) {
    block_ = &std::exchange(unopened_, unopened_.subspan(1)).front()->block;
    is_last_ = unopened_.empty() && unrequested_blocks_ == 0;
    return block_;
  }
  if (!own_blocks_.empty() && block_ == &own_blocks_.front()) own_blocks_.pop_front();
  block_ = nullptr;
  read_rest_ahead();
  if (own_blocks_.empty()) return nullptr;
  const BlockAddress& address = own_blocks_.front().address();
  if (slice_->is_oldest) run_.free_before({address.segment, address.offset});
  is_last_ = own_blocks_.size() == 1 && unrequested_blocks_ == 0;
  return block_ = &own_blocks_.front();
}

void SliceBlocks::read_rest_ahead() {
  if (unrequested_blocks_ == 0) return;
  std::size_t depth = slice_->rest_depth;
  if (slice_->ahead_blocks > 0)
    depth +=
        std::min(slice_->ahead_blocks, run_.store().read_ahead_blocks(slice_->runs)) / slice_->runs;
  while (unrequested_blocks_ > 0 && own_blocks_.size() < depth) {
    own_blocks_.emplace_back(run_.store(), rest_->address()).read_ahead();
    if (--unrequested_blocks_ > 0) rest_->next(workspace_);
  }
  run_.store().submit();
}

std::size_t SliceBlocks::count_before(const Cut& cut, const Batch& batch) const {
  const std::uint64_t position = block_->address().position;
  return spillway::count_before(cut, batch, run_.schema(), number_,
                                [&](std::size_t) { return position; });
}

bool SliceBlocks::precedes(const Keyed& keyed, const Cut& cut) const {
  return cut.follows(cut.key.compare(run_.schema().order, keyed), number_,
                     block_->address().position);
}

}  // namespace spillway
