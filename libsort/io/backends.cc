// The two back ends: plain system calls, and io_uring, which falls back on them.

#include <fcntl.h>
#include <liburing.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include <vector>

#include "libsort/base/bytes.h"
#include "libsort/io/io.h"

namespace spillway {
namespace {

constexpr std::size_t kMostBytesPerCall = 1 * kGiB;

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

class Uring {
 public:
  static constexpr unsigned kEntries = 64;

  Uring() : open_(io_uring_queue_init(kEntries, &ring_, 0) == 0) {}
  Uring(const Uring&) = delete;
  Uring& operator=(const Uring&) = delete;
  ~Uring() {
    if (open_) io_uring_queue_exit(&ring_);
  }

  // Linux 5.6 brought this feature together with the read and write operations.
  [[nodiscard]] bool works() const { return open_ && (ring_.features & IORING_FEAT_RW_CUR_POS); }

  // Returns false if the kernel did not take the request. The ring must then get no more.
  bool submit(const IoQueue::Request& request) {
    io_uring_sqe* const entry = io_uring_get_sqe(&ring_);
    io_uring_prep_rw(request.writes ? IORING_OP_WRITE : IORING_OP_READ, entry, request.fd,
                     request.data, static_cast<unsigned>(std::min(request.size, kMostBytesPerCall)),
                     request.offset);
    io_uring_sqe_set_data(entry, request.tag);
    return io_uring_submit(&ring_) == 1;
  }

  IoQueue::Completion reap() {
    io_uring_cqe* entry = nullptr;
    while (io_uring_wait_cqe(&ring_, &entry) != 0) {
      // A signal. The requests are still in flight and own their buffers, so keep waiting.
    }
    const IoQueue::Completion completion{io_uring_cqe_get_data(entry), entry->res};
    io_uring_cqe_seen(&ring_, entry);
    return completion;
  }

 private:
  io_uring ring_{};
  bool open_;
};

class UringQueue final : public SyncQueue {
 public:
  void submit(const Request& request) override {
    if (wants_ring(request)) {
      make_room();
      // Never more in flight than the completion queue holds, so that it cannot overflow.
      if (in_flight_ == Uring::kEntries) done_.push_back(reap_ring());
      usable_ = ring_->submit(request);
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
  // Setting up a ring takes longer than a small sort does, so the first bytes go without.
  static constexpr std::size_t kBytesBeforeRing = 64 * kKiB;

  bool wants_ring(const Request& request) {
    // A write to the page cache only copies. The ring would leave that to a kernel thread, on a
    // core whose cache lacks the bytes.
    if (request.writes && (fcntl(request.fd, F_GETFL) & O_DIRECT) == 0) return false;
    if (!ring_ && (plain_bytes_ >= kBytesBeforeRing ||
                   (request.writes && request.size >= kBytesBeforeRing))) {
      usable_ = ring_.emplace().works();
    }
    return usable_;
  }

  Completion reap_ring() {
    --in_flight_;
    return ring_->reap();
  }

  std::optional<Uring> ring_;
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

IoQueue& plain_queue() {
  thread_local SyncQueue queue;
  return queue;
}

bool uring_is_available() { return Uring().works(); }

std::unique_ptr<Io> make_io(IoBackend backend) {
  if (backend == IoBackend::uring) return std::make_unique<Backend<UringQueue>>();
  return std::make_unique<Backend<SyncQueue>>();
}

}  // namespace spillway
