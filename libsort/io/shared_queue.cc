#include "libsort/io/shared_queue.h"

#include <cerrno>

#include "libsort/base/bytes.h"

namespace spillway {

std::unique_ptr<SharedQueue> SharedQueue::open(Io* host_io, Meter& meter) {
  std::unique_ptr<SharedQueue> queue(new SharedQueue(meter));
  if (host_io != nullptr) {
    queue->host_queue_ = host_io->open_queue();
  } else if (queue->ring_ = Uring::open(kDepth); !queue->ring_) {
    return nullptr;
  }
  return queue;
}

// Neighbours in one batch reach the device as one request.
void SharedQueue::add(Lock& lock, Operation& operation) noexcept {
  constexpr std::size_t kBatchBytes = 512 * kKiB;
  operation.is_pending_ = true;
  push(operation);
  if (backlog_bytes_ >= kBatchBytes) submit(lock);
}

void SharedQueue::push(Operation& operation) noexcept {
  operation.next_ = nullptr;
  *std::exchange(backlog_end_, &operation.next_) = &operation;
  backlog_bytes_ += operation.transfer.rest().size;
}

void SharedQueue::drive(Lock& lock, bool waits) noexcept {
  if (std::exchange(has_driver_, true)) return;
  do {
    std::array<Operation*, kDepth> batch;
    std::size_t count = 0;
    for (; backlog_ != nullptr && in_flight_ + count < kDepth; backlog_ = backlog_->next_) {
      batch[count++] = backlog_;
      backlog_bytes_ -= backlog_->transfer.rest().size;
    }
    if (backlog_ == nullptr) backlog_end_ = &backlog_;

    lock.unlock();
    {
      const ChainMeter::Exclusive driving(&meter_.chain, ChainMeter::Section::io_queue);
      start(std::span(batch).first(count));
      reap(std::exchange(waits, false));
    }
    lock.lock();

    for (const auto& [tag, result] : std::span(reaped_).first(std::exchange(reaped_count_, 0))) {
      Operation& operation = *static_cast<Operation*>(tag);
      if (operation.transfer.advance(result)) {
        push(operation);
      } else {
        operation.is_pending_ = false;
        operation.on_end();
      }
    }
  } while (backlog_ != nullptr && in_flight_ < kDepth);
  has_driver_ = false;
}

void SharedQueue::start(std::span<Operation* const> batch) noexcept {
  const auto request_of = [](Operation* operation) {
    IoQueue::Request request = operation->transfer.rest();
    request.tag = operation;
    return request;
  };
  if (ring_ && ring_is_usable_ && !batch.empty()) {
    for (Operation* const operation : batch) {
      ring_->prepare(request_of(operation), operation->registered_buffer);
    }
    const std::size_t taken = ring_->submit();
    ring_is_usable_ = taken == batch.size();
    in_flight_ += taken;
    meter_.storage.registered_requests += std::ranges::count_if(
        batch.first(taken), [](Operation* it) { return it->registered_buffer.has_value(); });
    batch = batch.subspan(taken);
    meter_.storage.ring_requests += taken;
    ++meter_.storage.ring_submissions;
  }
  for (Operation* const operation : batch) {
    if (!host_queue_) {
      reaped_[reaped_count_++] = perform(request_of(operation));
      continue;
    }
    try {
      host_queue_->submit(request_of(operation));
      ++in_flight_;
    } catch (...) {  // The driver may be at work for another thread, or in a destructor.
      reaped_[reaped_count_++] = {operation, -EIO};
    }
  }
}

void SharedQueue::reap(bool waits) noexcept {
  if (waits && reaped_count_ == 0 && in_flight_ > 0) {
    reaped_[reaped_count_++] = ring_ ? ring_->reap() : host_queue_->reap();
    --in_flight_;
  }
  for (; ring_ && in_flight_ > 0; --in_flight_) {
    const std::optional<IoQueue::Completion> completion = ring_->try_reap();
    if (!completion) return;
    reaped_[reaped_count_++] = *completion;
  }
}

}  // namespace spillway
