#include "libsort/io/shared_queue.h"

#include <cerrno>

#include "libsort/base/bytes.h"

namespace spillway {

SharedQueue::SharedQueue(std::unique_ptr<DeviceQueue> device, Options options, ChainMeter& meter)
    : device_(std::move(device)), options_(std::move(options)), driving_(&meter) {
  for (Request& request : requests_) idle_requests_.push_back(&request);
}

DevicePace SharedQueue::pace() {
  const Lock held = lock();
  return pace_;
}

void SharedQueue::add(Lock& lock, Operation& operation) noexcept {
  operation.is_pending_ = true;
  push(operation);
  added_bytes_ += operation.transfer.rest().size;
  if (added_bytes_ >= pace_.request_bytes) submit(lock);
}

void SharedQueue::poll() noexcept {
  if (!is_holding_back_) return;
  Lock held = lock();
  submit(held);
}

void SharedQueue::push(Operation& operation) noexcept {
  operation.next_ = nullptr;
  *std::exchange(backlog_end_, &operation.next_) = &operation;
}

SharedQueue::Operation* SharedQueue::take(Operation** link) noexcept {
  Operation* const operation = *link;
  *link = std::exchange(operation->next_, nullptr);
  if (*link == nullptr) backlog_end_ = link;
  head_ = operation->transfer.rest();
  head_.offset += head_.size;
  return operation;
}

SharedQueue::Operation* SharedQueue::take_follower() noexcept {
  for (Operation** link = &backlog_; *link != nullptr; link = &(*link)->next_) {
    const IoQueue::Request& it = (*link)->transfer.rest();
    if (it.offset == head_.offset && it.fd == head_.fd && it.writes == head_.writes)
      return take(link);
  }
  return nullptr;
}

SharedQueue::Operation* SharedQueue::take_oldest() noexcept {
  for (Operation** link = &backlog_; *link != nullptr; link = &(*link)->next_) {
    if ((*link)->is_urgent) return take(link);
  }
  return take(&backlog_);
}

bool SharedQueue::can_start() const {
  return backlog_ != nullptr && !idle_requests_.empty() &&
         (in_flight_bytes_ == 0 || in_flight_bytes_ + pace_.request_bytes <= pace_.depth_bytes);
}

SharedQueue::Request& SharedQueue::make_request(double now) noexcept {
  Request& request = *idle_requests_.back();
  idle_requests_.pop_back();
  Operation* operation = take_follower();
  request.jumps = operation == nullptr;
  if (request.jumps) operation = take_oldest();
  const IoQueue::Request& first = operation->transfer.rest();
  static_cast<DeviceQueue::Request&>(request) = {first.writes, first.fd, first.offset};
  request.operations = operation;
  request.start_seconds = now;
  std::size_t count = 0;
  while (operation != nullptr) {
    const IoQueue::Request& piece = operation->transfer.rest();
    request.memory[count++] = {piece.data, piece.size};
    request.size += piece.size;
    const bool has_room =
        count < device_->most_pieces() && request.size + piece.size <= pace_.request_bytes;
    operation = operation->next_ = has_room ? take_follower() : nullptr;
  }
  request.pieces = std::span(request.memory).first(count);
  if (count == 1 && options_.has_registered_buffers)
    request.registered_buffer = request.operations->registered_buffer;
  in_flight_bytes_ += request.size;
  return request;
}

void SharedQueue::drive(Lock& lock, bool waits) noexcept {
  if (std::exchange(has_driver_, true)) return;
  do {
    std::array<DeviceQueue::Request*, kDepth> batch;
    std::size_t count = 0;
    if (in_flight_bytes_ == 0) gauge_.start(clock_.seconds());
    for (const double now = clock_.seconds(); can_start();) batch[count++] = &make_request(now);
    added_bytes_ = 0;
    const std::size_t in_flight = kDepth - idle_requests_.size();

    lock.unlock();
    std::array<DeviceQueue::Completion, kDepth> reaped;
    std::size_t reaped_count = 0;
    std::optional<double> waited_since;
    if (count > 0) {
      const ChainMeter::Exclusive driving(driving_);
      device_->start(std::span(batch).first(count));
    }
    while (reaped_count < in_flight) {
      if (const std::optional<DeviceQueue::Completion> completion = device_->try_reap()) {
        reaped[reaped_count++] = *completion;
      } else if (waits && reaped_count == 0) {
        options_.before_waiting();
        waited_since = clock_.seconds();
        reaped[reaped_count++] = device_->reap();
      } else {
        break;
      }
    }
    waits = false;
    const double now = clock_.seconds();
    lock.lock();

    for (const auto& [request, result] : std::span(reaped).first(reaped_count))
      end(static_cast<Request&>(*request), result, now);
    if (waited_since) {
      gauge_.note_wait(*waited_since, now);
      pace_ = gauge_.pace(options_.least_depth_bytes);
    }
  } while (can_start());
  is_holding_back_ = backlog_ != nullptr;
  has_driver_ = false;
}

// A failure or the end of the file is only known of the first operation. Those that the request has
// not reached go again.
void SharedQueue::end(Request& request, std::int64_t result, double now) noexcept {
  in_flight_bytes_ -= request.size;
  gauge_.count(request.size, request.jumps);
  if (LatencyMeter* const latencies = request.operations->latencies)
    latencies->note(now - request.start_seconds);
  for (Operation* next = request.operations; next != nullptr;) {
    Operation& operation = *std::exchange(next, next->next_);
    const auto size = static_cast<std::int64_t>(operation.transfer.rest().size);
    const std::int64_t own_result = std::min(result, size);
    result = result > size ? result - size : -EINTR;
    if (operation.transfer.advance(own_result)) {
      push(operation);
    } else {
      operation.is_pending_ = false;
      operation.on_end();
    }
  }
  idle_requests_.push_back(&request);
}

}  // namespace spillway
