// A thin layer over one io_uring.
#pragma once

#include <spillway/host.h>
#include <sys/uio.h>

#include <memory>
#include <optional>
#include <span>

struct io_uring;

namespace spillway {

// Use it from one thread at a time, except for the members that register buffers.
class Uring {
 public:
  static constexpr unsigned kMostBuffers = 1024;

  // Null if the kernel forbids io_uring, or is too old. The caller keeps no more than `depth`
  // requests in flight, so that neither of the ring's queues can overflow.
  static std::unique_ptr<Uring> open(unsigned depth);
  Uring(const Uring&) = delete;
  Uring& operator=(const Uring&) = delete;
  // All requests must have been reaped: closing a ring does not wait for them.
  ~Uring();

  // `buffer` is the registered buffer that the request's bytes lie in.
  void prepare(const IoQueue::Request& request, std::optional<unsigned> buffer = std::nullopt);
  // The same for bytes that lie in `pieces`, which stay until the request has been reaped.
  void prepare(const IoQueue::Request& request, std::span<const iovec> pieces);
  // Starts what was prepared, and returns how many requests the kernel took, from the first on.
  // If that is not all, the ring must get no more.
  std::size_t submit();

  IoQueue::Completion reap();
  std::optional<IoQueue::Completion> try_reap();

  // A registered buffer is pinned once, and not for every request. It fails under a low limit on
  // locked memory and before Linux 5.19, and requests then work without.
  [[nodiscard]] bool register_buffer(unsigned number, std::span<char> bytes);
  void unregister_buffer(unsigned number);

 private:
  explicit Uring(std::unique_ptr<io_uring> ring);

  const std::unique_ptr<io_uring> ring_;
  bool has_buffer_table_ = false;
};

}  // namespace spillway
