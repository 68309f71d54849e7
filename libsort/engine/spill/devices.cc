#include "libsort/engine/spill/devices.h"

#include <set>

namespace spillway {

Devices::Devices(const StoreOptions& options, Meter& meter, Io* host_io, BlockPool& pool)
    : options_(options),
      meter_(meter),
      host_io_(host_io),
      pool_(pool),
      open_(options.directories.size()) {
  for (const DiskModel& model : options.emulated_disks) {
    const std::string& directory = options.directories[emulated_.size()];
    emulated_.push_back(options.shares_emulated_disks
                            ? std::make_unique<EmulatedDisk>(model, shared_disk_path(directory))
                            : std::make_unique<EmulatedDisk>(model));
  }
}

EmulatedDisk* Devices::emulated_disk(std::size_t directory) const {
  return emulated_.empty() ? nullptr : emulated_[directory].get();
}

// A directory that cannot be looked at fails later, when a file is needed in it.
Devices::Identity Devices::identify(std::size_t directory) const {
  if (!emulated_.empty()) return {true, directory};
  struct stat status {};
  const bool is_known =
      host_io_ == nullptr && stat(options_.directories[directory].c_str(), &status) == 0;
  return {false, is_known ? status.st_dev : 0};
}

// The pool's memory is registered with the first ring only, since each would be charged for it.
SharedQueue* Devices::open_queue(const Identity& identity) {
  const auto [place, is_new] = queues_.try_emplace(identity);
  if (!is_new) return place->second.get();
  const auto [is_emulated, number] = identity;
  std::unique_ptr<DeviceQueue> device;
  if (host_io_ != nullptr && !is_emulated) {
    device = DeviceQueue::over_host(*host_io_);
  } else if (options_.may_use_ring) {
    device = is_emulated ? emulated_[number]->open_queue() : DeviceQueue::over_ring(meter_);
  }
  if (!device) return nullptr;
  Uring* const first_ring = has_ring_ ? nullptr : device->ring();
  place->second = std::make_unique<SharedQueue>(
      std::move(device),
      SharedQueue::Options{options_.write_behind_blocks * options_.block_bytes,
                           first_ring != nullptr, [this] { poll(); }},
      meter_.chain);
  if (first_ring != nullptr) pool_.register_with(*first_ring);
  has_ring_ |= first_ring != nullptr;
  return place->second.get();
}

Device* Devices::under(std::size_t directory) {
  const std::lock_guard lock(mutex_);
  while (identities_.size() < open_.size()) identities_.push_back(identify(identities_.size()));
  const Identity& identity = identities_[directory];
  std::atomic<Device*>& open =
      open_[std::ranges::find(identities_, identity) - identities_.begin()];
  if (open != nullptr) return open;
  SharedQueue* const queue = open_queue(identity);
  if (queue == nullptr) return nullptr;
  device_count_ = std::set(identities_.begin(), identities_.end()).size();
  return open =
             &devices_.emplace_back(*queue, write_behind_blocks(), meter_.storage.write_latencies);
}

SharedQueue* Devices::queue_for(const File& file) {
  const Identity identity{false, host_io_ == nullptr ? file.status().st_dev : 0};
  const std::lock_guard lock(mutex_);
  return other_queue_ = open_queue(identity);
}

std::size_t Devices::write_behind_blocks() const {
  const std::size_t blocks =
      options_.write_behind_blocks + (is_deep_ ? options_.spill_behind_blocks : 0);
  return std::max<std::size_t>(blocks / device_count_, 1);
}

void Devices::poll() const noexcept {
  for_each([](Device& device) { device.queue.poll(); });
  if (SharedQueue* const queue = other_queue_) queue->poll();
}

std::optional<DevicePace> Devices::pace() const {
  std::optional<DevicePace> all;
  for_each([&](Device& device) { (all ? *all : all.emplace()).add(device.queue.pace()); });
  return all;
}

bool Devices::has_had_its_share(std::size_t directory) {
  constexpr double kTolerance = 1.5;  // The rates are rough, and the queues even out the rest.
  const std::lock_guard lock(mutex_);
  if (identities_.empty()) return false;
  const Device* const device =
      open_[std::ranges::find(identities_, identities_[directory]) - identities_.begin()];
  if (device == nullptr) return false;
  const double seconds = device->busy_seconds();
  return std::ranges::any_of(devices_, [&](const Device& other) {
    return &other != device && seconds > kTolerance * other.busy_seconds();
  });
}

void Devices::deepen() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_deep_, true)) return;
  for (Device& device : devices_) device.writes.set_limit(write_behind_blocks());
}

void Devices::shorten() {
  std::unique_lock lock(mutex_);
  is_deep_ = false;
  for (Device& device : devices_) device.writes.set_limit(write_behind_blocks());
  lock.unlock();
  for_each([&](Device& device) { device.writes.await_limit(); });
}

void Devices::close() {
  for_each([](Device& device) { device.writes.settle(); });
  const std::lock_guard lock(mutex_);
  for (std::atomic<Device*>& open : open_) open = nullptr;
  other_queue_ = nullptr;
  devices_.clear();
  pool_.trim();
  queues_.clear();
}

}  // namespace spillway
