// The two back ends: plain system calls, and io_uring, which falls back on them.

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>
#include <vector>

#include "libsort/base/bytes.h"
#include "libsort/io/io.h"
#include "libsort/io/uring.h"

namespace spillway {
namespace {

class SyncQueue : public IoQueue {
 public:
  void submit(const Request& request) override {
    make_room();
    done_.push_back(perform(request));
  }

  Completion reap() noexcept override {
    const Completion completion = done_.back();
    done_.pop_back();
    return completion;
  }

 protected:
  // Comes before the system call, so that no completion is lost for want of memory.
  void make_room() {
    if (done_.size() == done_.capacity()) done_.reserve(2 * done_.size() + 16);
  }

  std::vector<Completion> done_;
};

class UringQueue final : public SyncQueue {
 public:
  void submit(const Request& request) override {
    if (wants_ring(request)) {
      make_room();
      // Never more in flight than the completion queue holds, so that it cannot overflow.
      if (in_flight_ == kDepth) done_.push_back(reap_ring());
      ring_->prepare(request);
      usable_ = ring_->submit() == 1;
      if (usable_) {
        ++in_flight_;
        return;
      }
    }
    SyncQueue::submit(request);
    if (done_.back().result > 0) plain_bytes_ += done_.back().result;
  }

  Completion reap() noexcept override { return done_.empty() ? reap_ring() : SyncQueue::reap(); }

 private:
  static constexpr unsigned kDepth = 64;
  // Setting up a ring takes longer than a small sort does, so the first bytes go without.
  static constexpr std::size_t kBytesBeforeRing = 64 * kKiB;

  bool wants_ring(const Request& request) {
    // A write to the page cache only copies. The ring would leave that to a kernel thread, on a
    // core whose cache lacks the bytes. Direct writes have the SharedQueue.
    if (request.writes) return false;
    if (plain_bytes_ >= kBytesBeforeRing && !std::exchange(has_tried_ring_, true)) {
      ring_ = Uring::open(kDepth);
      usable_ = ring_ != nullptr;
    }
    return usable_;
  }

  Completion reap_ring() {
    --in_flight_;
    return ring_->reap();
  }

  std::unique_ptr<Uring> ring_;
  bool has_tried_ring_ = false;
  bool usable_ = false;
  unsigned in_flight_ = 0;
  std::size_t plain_bytes_ = 0;
};

template <typename Queue>
class Backend final : public Io {
 public:
  std::unique_ptr<IoQueue> open_queue() override { return std::make_unique<Queue>(); }
};

}  // namespace

IoQueue::Completion perform(const IoQueue::Request& request) noexcept {
  const std::size_t size = std::min(request.size, kMostBytesPerCall);
  const auto offset = static_cast<off_t>(request.offset);
  ssize_t result = 0;
  if (request.offset == kStreamOffset) {
    result = request.writes ? write(request.fd, request.data, size)
                            : read(request.fd, request.data, size);
  } else {
    result = request.writes ? pwrite(request.fd, request.data, size, offset)
                            : pread(request.fd, request.data, size, offset);
  }
  return {request.tag, result < 0 ? -errno : result};
}

IoQueue& plain_queue() {
  static SyncQueue queue;
  return queue;
}

bool uring_is_available() { return Uring::open(1) != nullptr; }

std::unique_ptr<Io> make_io(IoBackend backend) {
  if (backend == IoBackend::uring) return std::make_unique<Backend<UringQueue>>();
  return std::make_unique<Backend<SyncQueue>>();
}

}  // namespace spillway
