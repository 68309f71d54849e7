#include "libsort/io/write_queue.h"

namespace spillway {

double WriteQueue::write(const File& file, BlockPool::Block block, std::size_t size,
                         std::uint64_t offset, Counter* in_flight) {
  SharedQueue::Lock lock = queue_.lock();
  double waited_seconds = 0;
  if (pending_.size() >= most_blocks_) {
    const Stopwatch watch;
    queue_.wait(lock, [&] { return pending_.size() < most_blocks_; });
    waited_seconds = watch.seconds();
  }
  if (failed_) failed_->throw_if_failed();

  if (spare_.empty()) spare_.emplace_back(*this);
  pending_.splice(pending_.end(), spare_, spare_.begin());
  Write& write = pending_.back();
  write.place = std::prev(pending_.end());
  write.number = started_++;
  write.transfer = {file, {true, file.fd(), block.get(), size, offset}};
  write.registered_buffer = BlockPool::registered_buffer(block);
  write.block = std::move(block);
  write.size = size;
  write.in_flight = in_flight;
  if (in_flight != nullptr) *in_flight += size;
  queue_.add(lock, write);
  // However small the blocks are, a batch is no more than a quarter of the queue.
  if (started_ % (most_blocks_ / 4 + 1) == 0) queue_.submit(lock);
  return waited_seconds;
}

void WriteQueue::Write::on_end() noexcept {
  if (transfer.has_failed() && !owner.failed_) owner.failed_ = transfer;
  if (in_flight != nullptr) *in_flight -= size;
  block.reset();
  owner.spare_.splice(owner.spare_.end(), owner.pending_, place);
}

void WriteQueue::await_earlier(SharedQueue::Lock& lock) noexcept {
  queue_.wait(lock,
              [&, end = started_] { return pending_.empty() || pending_.front().number >= end; });
}

void WriteQueue::flush() {
  SharedQueue::Lock lock = queue_.lock();
  await_earlier(lock);
  if (failed_) failed_->throw_if_failed();
}

void WriteQueue::settle() noexcept {
  SharedQueue::Lock lock = queue_.lock();
  await_earlier(lock);
}

}  // namespace spillway
