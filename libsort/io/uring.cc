#include "libsort/io/uring.h"

#include <liburing.h>

#include <algorithm>
#include <mutex>

#include "libsort/base/system_calls.h"
#include "libsort/io/io.h"

namespace spillway {
namespace {

// liburing maps rings by raw system calls, which ThreadSanitizer does not see. This shows it that a
// new ring at the address of an old one comes after that one.
std::mutex ring_mapping_mutex;

}  // namespace

Uring::Uring(std::unique_ptr<io_uring> ring) : ring_(std::move(ring)) {}

Uring::~Uring() {
  const std::lock_guard lock(ring_mapping_mutex);
  if (ring_->ring_fd >= 0) io_uring_queue_exit(ring_.get());
}

std::unique_ptr<Uring> Uring::open(unsigned depth) {
  std::unique_ptr<Uring> uring(new Uring(std::make_unique<io_uring>()));
  io_uring& ring = *uring->ring_;
  std::unique_lock lock(ring_mapping_mutex);
  const int status = io_uring_queue_init(depth, &ring, 0);
  lock.unlock();
  if (status != 0) {
    ring.ring_fd = -1;
    return nullptr;
  }
  // Linux 5.6 brought this feature together with the read and write operations.
  return (ring.features & IORING_FEAT_RW_CUR_POS) != 0 ? std::move(uring) : nullptr;
}

void Uring::prepare(const IoQueue::Request& request, std::optional<unsigned> buffer) {
  io_uring_sqe* const entry = io_uring_get_sqe(ring_.get());
  const int operation = buffer ? (request.writes ? IORING_OP_WRITE_FIXED : IORING_OP_READ_FIXED)
                               : (request.writes ? IORING_OP_WRITE : IORING_OP_READ);
  io_uring_prep_rw(operation, entry, request.fd, request.data,
                   static_cast<unsigned>(std::min(request.size, kMostBytesPerCall)),
                   request.offset);
  entry->buf_index = static_cast<std::uint16_t>(buffer.value_or(0));
  io_uring_sqe_set_data(entry, request.tag);
}

void Uring::prepare(const IoQueue::Request& request, std::span<const iovec> pieces) {
  io_uring_sqe* const entry = io_uring_get_sqe(ring_.get());
  io_uring_prep_rw(request.writes ? IORING_OP_WRITEV : IORING_OP_READV, entry, request.fd,
                   pieces.data(), static_cast<unsigned>(pieces.size()), request.offset);
  io_uring_sqe_set_data(entry, request.tag);
}

// The kernel stops after a request that it rejects, so one call may not be enough.
std::size_t Uring::submit() {
  std::size_t taken = 0;
  while (io_uring_sq_ready(ring_.get()) > 0) {
    const int count = io_uring_submit(ring_.get());
    if (count == -EINTR) continue;
    if (count <= 0) break;
    taken += count;
  }
  return taken;
}

IoQueue::Completion Uring::reap() {
  for (;;) {
    if (const std::optional<IoQueue::Completion> completion = try_reap()) return *completion;
    // A signal may end the wait. The requests are still in flight then, and own their buffers.
    io_uring_cqe* entry = nullptr;
    io_uring_wait_cqe(ring_.get(), &entry);
  }
}

std::optional<IoQueue::Completion> Uring::try_reap() {
  io_uring_cqe* entry = nullptr;
  if (io_uring_peek_cqe(ring_.get(), &entry) != 0) return std::nullopt;
  const IoQueue::Completion completion{io_uring_cqe_get_data(entry), entry->res};
  io_uring_cqe_seen(ring_.get(), entry);
  return completion;
}

bool Uring::register_buffer(unsigned number, std::span<char> bytes) {
  if (!has_buffer_table_) {
    has_buffer_table_ = io_uring_register_buffers_sparse(ring_.get(), kMostBuffers) == 0;
  }
  const iovec buffer{bytes.data(), bytes.size()};
  return has_buffer_table_ &&
         io_uring_register_buffers_update_tag(ring_.get(), number, &buffer, nullptr, 1) == 1;
}

void Uring::unregister_buffer(unsigned number) {
  const iovec none{};
  clean_up(io_uring_register_buffers_update_tag(ring_.get(), number, &none, nullptr, 1));
}

}  // namespace spillway
