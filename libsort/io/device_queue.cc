#include "libsort/io/device_queue.h"

#include <cerrno>

#include "libsort/io/uring.h"

namespace spillway {
namespace {

// Holds the completions of requests that ended as they were started.
class QueueWithEnded : public DeviceQueue {
 public:
  QueueWithEnded() { ended_.reserve(kDepth); }

  std::optional<Completion> try_reap() noexcept override {
    if (ended_.empty()) return std::nullopt;
    const Completion completion = ended_.back();
    ended_.pop_back();
    return completion;
  }

 protected:
  static Completion of(const IoQueue::Completion& completion) {
    return {static_cast<Request*>(completion.tag), completion.result};
  }

  std::vector<Completion> ended_;
};

class RingDevice final : public QueueWithEnded {
 public:
  RingDevice(std::unique_ptr<Uring> ring, Meter& meter) : ring_(std::move(ring)), meter_(meter) {}

  [[nodiscard]] Uring* ring() const override { return ring_.get(); }

  void start(std::span<Request* const> requests) noexcept override {
    const std::size_t taken = is_usable_ ? submit(requests) : 0;
    is_usable_ = taken == requests.size();
    for (Request* const request : requests.subspan(taken)) ended_.push_back(perform(*request));
  }

  Completion reap() noexcept override {
    const std::optional<Completion> ended = QueueWithEnded::try_reap();
    return ended ? *ended : of(ring_->reap());
  }

  std::optional<Completion> try_reap() noexcept override {
    const std::optional<IoQueue::Completion> completion = ring_->try_reap();
    return completion ? of(*completion) : QueueWithEnded::try_reap();
  }

 private:
  std::size_t submit(std::span<Request* const> requests) {
    for (Request* const it : requests) {
      const IoQueue::Request first{
          it->writes, it->fd, static_cast<char*>(it->pieces[0].iov_base), it->size, it->offset, it};
      it->pieces.size() == 1 ? ring_->prepare(first, it->registered_buffer)
                             : ring_->prepare(first, it->pieces);
    }
    const std::size_t taken = ring_->submit();
    meter_.storage.registered_requests += std::ranges::count_if(
        requests.first(taken), [](const Request* it) { return it->registered_buffer.has_value(); });
    meter_.storage.ring_requests += taken;
    ++meter_.storage.ring_submissions;
    return taken;
  }

  const std::unique_ptr<Uring> ring_;
  Meter& meter_;
  bool is_usable_ = true;
};

class HostDevice final : public QueueWithEnded {
 public:
  explicit HostDevice(Io& io) : queue_(io.open_queue()) {}

  [[nodiscard]] std::size_t most_pieces() const override { return 1; }

  void start(std::span<Request* const> requests) noexcept override {
    for (Request* const it : requests) {
      try {
        queue_->submit({it->writes, it->fd, static_cast<char*>(it->pieces[0].iov_base), it->size,
                        it->offset, it});
      } catch (...) {  // The caller may be at work for another thread, or in a destructor.
        ended_.push_back({it, -EIO});
      }
    }
  }

  Completion reap() noexcept override {
    const std::optional<Completion> ended = try_reap();
    return ended ? *ended : of(queue_->reap());
  }

 private:
  const std::unique_ptr<IoQueue> queue_;
};

}  // namespace

std::unique_ptr<DeviceQueue> DeviceQueue::over_ring(Meter& meter) {
  std::unique_ptr<Uring> ring = Uring::open(kDepth);
  return ring ? std::make_unique<RingDevice>(std::move(ring), meter) : nullptr;
}

std::unique_ptr<DeviceQueue> DeviceQueue::over_host(Io& io) {
  return std::make_unique<HostDevice>(io);
}

DeviceQueue::Completion perform(DeviceQueue::Request& request) noexcept {
  const ssize_t result = (request.writes ? pwritev : preadv)(
      request.fd, request.pieces.data(), static_cast<int>(request.pieces.size()),
      static_cast<off_t>(request.offset));
  return {&request, result < 0 ? -errno : result};
}

}  // namespace spillway
