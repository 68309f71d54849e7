// Emulated disks behind the host's I/O interface, whose time is simulated, so that no test is
// timed.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>

#include "libsort/io/emulated_disk.h"

namespace spillway::test {

// The clock moves only while the sort waits for a disk, as if its processors were infinitely fast.
// Files in other directories take no time.
class SimulatedDisks final : public Io {
 public:
  void add(const std::string& directory, const std::string& model) {
    disks_.try_emplace(std::filesystem::canonical(directory), DiskModel::parse(model));
  }

  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(now_.time_since_epoch()).count();
  }
  [[nodiscard]] double written_bytes(const std::string& directory) const {
    return written_bytes_.at(std::filesystem::canonical(directory));
  }

  std::unique_ptr<IoQueue> open_queue() override { return std::make_unique<Queue>(*this); }

 private:
  using Time = EmulatedDisk::Clock::time_point;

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
    std::multimap<Time, Request> ends_;
  };

  // Returns when the request will end.
  Time start(const IoQueue::Request& request) {
    const std::filesystem::path directory =
        std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(request.fd)).parent_path();
    const std::lock_guard lock(mutex_);
    const auto found = disks_.find(directory);
    if (found == disks_.end()) return now_;
    if (request.writes) written_bytes_[directory] += static_cast<double>(request.size);
    return found->second.book(request, now_);
  }

  std::mutex mutex_;
  std::map<std::filesystem::path, EmulatedDisk> disks_;
  std::map<std::filesystem::path, double> written_bytes_;
  Time now_;
};

}  // namespace spillway::test
