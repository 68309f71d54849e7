#include "libsort/engine/merge/stream_buffer.h"

#include "libsort/engine/merge/run.h"

namespace spillway {

class StreamBuffer::SliceSource final : public Source {
 public:
  SliceSource(StreamBuffer& stream, const Schema& schema) : stream_(stream), schema_(schema) {}

  Extent seek(const Slice& slice) override {
    slice_ = &slice;
    unread_ = slice.stream_blocks[stream_.number_];
    if (unread_.empty()) return {};
    const Batch first = unread_.front()->records.batch();
    begin_ = slice.lower ? count_in(first, *slice.lower) : 0;
    Extent before = unread_.front()->before;
    return before += first.slice(0, begin_).extent();
  }

  Batch next() override {
    while (!unread_.empty()) {
      const Batch whole = std::exchange(unread_, unread_.subspan(1)).front()->records.batch();
      const std::size_t end =
          unread_.empty() && slice_->upper ? count_in(whole, *slice_->upper) : whole.size;
      if (const std::size_t begin = std::exchange(begin_, 0); begin < end)
        return whole.slice(begin, end);
    }
    return slice_->upper ? Batch() : stream_.next_of_rest();
  }

 private:
  [[nodiscard]] std::size_t count_in(const Batch& batch, const Cut& cut) const {
    return count_before(cut, batch, schema_, 0, [](std::size_t /*index*/) { return 0; });
  }

  StreamBuffer& stream_;
  const Schema& schema_;
  const Slice* slice_ = nullptr;
  std::span<const std::shared_ptr<const StreamBlock>> unread_;
  std::size_t begin_ = 0;  // In the first of those.
};

std::shared_ptr<StreamBlock> StreamBlockPool::take() {
  std::unique_lock lock(mutex_);
  if (free_.empty()) {
    free_.reserve(std::bit_ceil(++made_));  // So that giving one back cannot fail.
    free_.push_back(std::make_unique<StreamBlock>());
  }
  StreamBlock* const block = free_.back().release();
  free_.pop_back();
  lock.unlock();
  block->records.clear();
  return {block, [this](StreamBlock* unused) {
            const std::lock_guard giving_back(mutex_);
            free_.emplace_back(unused);
          }};
}

void StreamBuffer::load() {
  const ChainMeter::Exclusive loading(loading_);
  // The first is a single batch, so that all inputs are open before any is read far.
  const std::size_t block_bytes = source_ ? sizing_.stream_block_bytes : 0;
  if (!source_) {
    if (const Run* const run = input_.as_run()) workspace_ = run->store().make_workspace();
    source_ = input_.open(workspace_, {number_, sizing_.window_bytes});
    source_->seek(whole_);
  }
  const std::shared_ptr<StreamBlock> block = pool_.take();
  block->before = loaded_;
  do {
    const Batch batch = source_->next();
    has_stopped_ = batch.size == 0 || source_->has_met_disorder() ||
                   batch.extent().bytes > sizing_.stream_block_bytes;
    if (has_stopped_) {
      rest_ = batch;
      return;
    }
    block->records.append(batch);
    loaded_ += batch.extent();
    ahead_ = block;
  } while (block->records.memory_bytes() < block_bytes);
}

void StreamBuffer::load_ahead() noexcept {
  const std::lock_guard lock(mutex_);
  try {
    if (!ahead_ && !has_stopped_) load();
  } catch (...) {
    failure_ = std::current_exception();
    has_stopped_ = true;
  }
}

std::shared_ptr<const StreamBlock> StreamBuffer::take() {
  load_ahead();
  const std::lock_guard lock(mutex_);
  return std::move(ahead_);
}

Batch StreamBuffer::next_of_rest() {
  const std::lock_guard lock(mutex_);
  has_stopped_ = true;
  if (ahead_) return (given_ = std::move(ahead_))->records.batch();
  if (failure_) std::rethrow_exception(failure_);
  return rest_.size > 0 ? std::exchange(rest_, {}) : source_->next();
}

std::unique_ptr<Source> StreamBuffer::open(const Schema& schema) {
  return std::make_unique<SliceSource>(*this, schema);
}

}  // namespace spillway
