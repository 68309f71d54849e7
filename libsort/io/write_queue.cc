#include "libsort/io/write_queue.h"

namespace spillway {

template <typename Done>
void WriteQueue::wait(SharedQueue::Lock& lock, Done done) noexcept {
  if (done()) return;
  std::optional<StageTime> timed;
  if (StageMeter::is_on()) timed.emplace(pending_.front().transfer.stage());
  queue_.wait(lock, done);
}

double WriteQueue::write(const File& file, BlockPool::Block block, std::size_t size,
                         std::uint64_t offset, Counter* in_flight) {
  SharedQueue::Lock lock = queue_.lock();
  double waited_seconds = 0;
  if (pending_.size() >= most_blocks_) {
    const Stopwatch watch;
    wait(lock, [&] { return pending_.size() < most_blocks_; });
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
  write.latencies = latencies_;
  write.is_urgent = true;  // So that a merge's reads pile up into long stretches meanwhile.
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
  wait(lock, [&, end = started_] { return pending_.empty() || pending_.front().number >= end; });
}

void WriteQueue::set_limit(std::size_t most_blocks) {
  const SharedQueue::Lock lock = queue_.lock();
  most_blocks_ = most_blocks;
}

void WriteQueue::await_limit() {
  SharedQueue::Lock lock = queue_.lock();
  wait(lock, [&] { return pending_.size() <= most_blocks_; });
  if (failed_) failed_->throw_if_failed();
}

void WriteQueue::await(const File& file, std::uint64_t end) {
  const auto is_in_the_way = [&](const Write& write) {
    return write.transfer.rest().fd == file.fd() && write.transfer.rest().offset < end;
  };
  SharedQueue::Lock lock = queue_.lock();
  wait(lock, [&] { return std::ranges::none_of(pending_, is_in_the_way); });
  if (failed_) failed_->throw_if_failed();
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
