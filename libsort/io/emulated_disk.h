// Makes real files as slow as a model of a disk.
//
// The bytes go through the page cache at once, so that the real disk plays no part, and the end of
// each request is held back until the model would have served it.
#pragma once

#include <atomic>
#include <chrono>

#include "libsort/base/disk_model.h"
#include "libsort/io/device_queue.h"

namespace spillway {

// Thread-safe.
class EmulatedDisk {
 public:
  using Clock = std::chrono::steady_clock;

  explicit EmulatedDisk(const DiskModel& model) : model_(model) {}
  // One disk for all processes that name the same file, which it creates if there is none.
  EmulatedDisk(const DiskModel& model, const std::string& shared_path);
  EmulatedDisk(const EmulatedDisk&) = delete;
  EmulatedDisk& operator=(const EmulatedDisk&) = delete;
  ~EmulatedDisk();

  // Queues a request that comes at `now`, and returns when it ends.
  Clock::time_point book(const IoQueue::Request& request, Clock::time_point now = Clock::now());

  // Borrows the disk.
  std::unique_ptr<DeviceQueue> open_queue();

 private:
  // Without a lock, since a process that shares it may be killed.
  struct State {
    std::atomic<Clock::rep> busy_until;
    std::atomic<std::uint64_t> head;  // A hash of the file and the offset where it stands.
  };

  const DiskModel model_;
  State own_state_{};
  State* state_ = &own_state_;
};

}  // namespace spillway
