// The devices under a store's directories, each with a queue of its own.
//
// A thread that waits for one device keeps the others supplied, so that none of them stands idle
// and no single driver limits them all. The host's I/O counts as one device, whatever lies under
// it.
#pragma once

#include <list>
#include <map>

#include "libsort/engine/spill/store_options.h"
#include "libsort/io/emulated_disk.h"
#include "libsort/io/write_queue.h"

namespace spillway {

struct Device {
  Device(SharedQueue& its_queue, std::size_t write_behind_blocks, LatencyMeter& latencies)
      : queue(its_queue), writes(its_queue, write_behind_blocks, &latencies) {}

  // How long its spills so far have kept it busy, as far as is known.
  [[nodiscard]] double busy_seconds() const {
    const double rate = queue.pace().bytes_per_second;
    return rate > 0 ? static_cast<double>(written_bytes) / rate : 0;
  }

  SharedQueue& queue;
  WriteQueue writes;  // Of spills.
  std::atomic<std::uint64_t> written_bytes = 0;
};

// Thread-safe. Destroying it waits for the writes in flight.
class Devices {
 public:
  // Borrows all. `host_io` may be null.
  Devices(const StoreOptions& options, Meter& meter, Io* host_io, BlockPool& pool);
  Devices(const Devices&) = delete;
  Devices& operator=(const Devices&) = delete;
  ~Devices() { close(); }

  // Null unless the directory's disk is emulated.
  [[nodiscard]] EmulatedDisk* emulated_disk(std::size_t directory) const;
  // Both are null if direct transfers must be waited for one by one. The second is for any file.
  Device* under(std::size_t directory);
  SharedQueue* queue_for(const File& file);

  template <typename Visit>
  void for_each(Visit visit) const {
    for (const std::atomic<Device*>& device : open_) {
      if (Device* const open = device) visit(*open);
    }
  }
  // As SharedQueue::poll().
  void poll() const noexcept;
  // Of all that are open together. Nothing if none is.
  [[nodiscard]] std::optional<DevicePace> pace() const;
  // Whether the directory's device has been given much more work than another.
  [[nodiscard]] bool has_had_its_share(std::size_t directory);
  // The write queues start short, so that little is written before a slow disk shows. This gives
  // them their memory for spills, and the next takes it back.
  void deepen();
  void shorten();

  // Nothing may refer to a device any more.
  void close();

 private:
  // A file system's device number, or the place of an emulated disk.
  using Identity = std::pair<bool, std::uint64_t>;

  [[nodiscard]] Identity identify(std::size_t directory) const;
  SharedQueue* open_queue(const Identity& identity);
  [[nodiscard]] std::size_t write_behind_blocks() const;  // For each device.

  const StoreOptions& options_;
  Meter& meter_;
  Io* const host_io_;
  BlockPool& pool_;
  std::vector<std::unique_ptr<EmulatedDisk>> emulated_;
  std::vector<std::atomic<Device*>> open_;  // Each is at the first of its directories.
  std::atomic<SharedQueue*> other_queue_ = nullptr;

  std::mutex mutex_;  // Guards the rest.
  bool is_deep_ = false;
  bool has_ring_ = false;
  std::size_t device_count_ = 1;
  std::vector<Identity> identities_;  // By directory.
  std::map<Identity, std::unique_ptr<SharedQueue>> queues_;
  std::list<Device> devices_;
};

}  // namespace spillway
