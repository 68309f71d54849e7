// What a program that embeds Spillway may provide in place of the library's own: threads, large
// allocations, reads and writes, and one memory budget for several sorters.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace spillway {

// Thread-safe.
class ThreadPool {
 public:
  virtual ~ThreadPool() = default;
  // Queues `task` without blocking. A task returns when its sort has no work left for it, and
  // throws nothing. It may run late, even after the sorter is gone, or never: whoever needs the
  // work does it.
  virtual void submit(std::function<void()> task) = 0;
};

// Provides the sort buffer and the buffers for sorting and I/O. Thread-safe.
class Allocator {
 public:
  static constexpr std::size_t kAlignment = 4096;

  virtual ~Allocator() = default;
  // `size` is a multiple of kAlignment, and so is the address. Null fails the sort (no_memory).
  virtual void* allocate(std::size_t size) = 0;
  virtual void deallocate(void* address, std::size_t size) noexcept = 0;
};

// In place of an offset: use and advance the file's own position, as pipes need.
constexpr std::uint64_t kStreamOffset = UINT64_MAX;

// Carries out reads and writes for one thread at a time. Each is one system call's worth: the
// library deals with short transfers, retries and errors.
class IoQueue {
 public:
  struct Request {
    bool writes = false;
    int fd = -1;
    char* data = nullptr;
    std::size_t size = 0;
    std::uint64_t offset = 0;
    void* tag = nullptr;  // Comes back in the completion.
  };
  struct Completion {
    void* tag = nullptr;
    std::int64_t result = 0;  // Bytes moved, or a negative errno.
  };

  virtual ~IoQueue() = default;

  // Every request yields one completion, failed or not, in any order. If this throws, the request
  // was not started, and the sort fails.
  virtual void submit(const Request& request) = 0;
  // Blocks for the next completion. It is called only when there is one to come.
  virtual Completion reap() noexcept = 0;
};

// Thread-safe.
class Io {
 public:
  virtual ~Io() = default;
  virtual std::unique_ptr<IoQueue> open_queue() = 0;
};

// All are borrowed, and must outlive what they are given to. Null leaves it to the library.
struct Host {
  ThreadPool* pool = nullptr;
  Allocator* allocator = nullptr;
  Io* io = nullptr;
};

namespace detail {
class Ledger;
}

// Memory that several sorters draw on as they need it. When their buffers together would pass it,
// the fullest is spilled, by the thread that is adding. Thread-safe.
class MemoryBudget {
 public:
  // At least 8 MiB.
  explicit MemoryBudget(std::size_t total_bytes);
  ~MemoryBudget();

  [[nodiscard]] std::size_t total_bytes() const;
  [[nodiscard]] std::size_t used_bytes() const;

 private:
  friend class detail::Ledger;
  std::unique_ptr<detail::Ledger> ledger_;
};

}  // namespace spillway
