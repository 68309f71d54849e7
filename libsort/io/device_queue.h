// The back ends of a SharedQueue: a ring, the host's I/O, and an emulated disk.
#pragma once

#include <sys/uio.h>

#include "libsort/base/meter.h"
#include "libsort/io/io.h"

namespace spillway {

class Uring;

// Use it from one thread at a time, with at most kDepth requests in flight.
class DeviceQueue {
 public:
  static constexpr unsigned kDepth = 128;
  static constexpr std::size_t kMostPieces = 32;

  // One stretch of a file, from or to one or more pieces of memory. It stays until it is reaped.
  struct Request {
    bool writes = false;
    int fd = -1;
    std::uint64_t offset = 0;
    std::size_t size = 0;
    std::span<const iovec> pieces;
    std::optional<unsigned> registered_buffer;  // That of a single piece.
  };
  struct Completion {
    Request* request = nullptr;
    std::int64_t result = 0;
  };

  // Null if there can be no ring. Borrows the meter.
  static std::unique_ptr<DeviceQueue> over_ring(Meter& meter);
  static std::unique_ptr<DeviceQueue> over_host(Io& io);

  virtual ~DeviceQueue() = default;

  [[nodiscard]] virtual std::size_t most_pieces() const { return kMostPieces; }
  [[nodiscard]] virtual Uring* ring() const { return nullptr; }

  // Each yields one completion, failed or not.
  virtual void start(std::span<Request* const> requests) noexcept = 0;
  // Both are called only when there is one to come. The second may miss one that has come.
  virtual Completion reap() noexcept = 0;
  virtual std::optional<Completion> try_reap() noexcept = 0;
};

// Carries out `request` with a plain system call.
DeviceQueue::Completion perform(DeviceQueue::Request& request) noexcept;

}  // namespace spillway
