// Disks of given speeds behind the I/O interface. Their time is simulated, so no test is timed.
#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>

#include "libsort/io/io.h"

namespace spillway::test {

// Each disk serves its requests in turn. The clock moves only while the sort waits for one, as if
// its processors were infinitely fast. Files in other directories take no time.
class SimulatedDisks final : public Io {
 public:
  void add(const std::string& directory, double bytes_per_second) {
    disks_[std::filesystem::canonical(directory)].bytes_per_second = bytes_per_second;
  }

  [[nodiscard]] double seconds() const { return now_; }
  [[nodiscard]] double written_bytes(const std::string& directory) const {
    return disks_.at(std::filesystem::canonical(directory)).written_bytes;
  }

  std::unique_ptr<IoQueue> open_queue() override { return std::make_unique<Queue>(*this); }

 private:
  struct Disk {
    double bytes_per_second = 0;
    double busy_until = 0;
    double written_bytes = 0;
  };

  class Queue final : public IoQueue {
   public:
    explicit Queue(SimulatedDisks& disks) : disks_(disks) {}

    void submit(const Request& request) override { ends_.emplace(disks_.start(request), request); }

    Completion reap() noexcept override {
      const auto next = ends_.extract(ends_.begin());
      const std::lock_guard lock(disks_.mutex_);
      disks_.now_ = std::max(disks_.now_, next.key());
      return perform(next.mapped());
    }

   private:
    SimulatedDisks& disks_;
    std::multimap<double, Request> ends_;
  };

  // Returns when the request will end.
  double start(const IoQueue::Request& request) {
    const std::filesystem::path file =
        std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(request.fd));
    const std::lock_guard lock(mutex_);
    const auto found = disks_.find(file.parent_path());
    if (found == disks_.end()) return now_;
    Disk& disk = found->second;
    const auto bytes = static_cast<double>(request.size);
    if (request.writes) disk.written_bytes += bytes;
    return disk.busy_until = std::max(disk.busy_until, now_) + bytes / disk.bytes_per_second;
  }

  std::mutex mutex_;
  std::map<std::filesystem::path, Disk> disks_;
  double now_ = 0;
};

}  // namespace spillway::test
