// Spills in a tmpfs are memory. A write there does not fail when memory runs out: the kernel kills
// a process instead. So the store asks before it lets such a file grow.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

namespace spillway {

// Thread-safe. It asks the system each time, since other processes take from the same memory.
class MemoryRoom {
 public:
  // The process itself may grow to `budget_bytes`.
  explicit MemoryRoom(std::uint64_t budget_bytes) : budget_bytes_(budget_bytes) {}

  // What files may still take. Hold `lock()` until that is allocated.
  [[nodiscard]] std::uint64_t free_bytes();
  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }

 private:
  const std::uint64_t budget_bytes_;
  std::mutex mutex_;
  std::optional<std::uint64_t> expected_resident_bytes_;
};

}  // namespace spillway
