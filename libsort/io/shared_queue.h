// One device's queue of direct reads and writes, for all threads of a sort.
//
// A block that one thread reads ahead is needed by another, so rings of their own would leave each
// waiting for the others to reap. Here whoever needs a completion reaps them all. One thread at a
// time *drives* the device, without the lock; others add to the backlog, which the driver submits
// before it leaves. So nobody waits for the disk unless they need it, and there is no I/O thread.
//
// Only as much is in flight as keeps the device busy. The rest stays in the backlog, from which an
// operation that continues the last one goes first, and otherwise the oldest. So the slower a
// device is, the longer are the stretches that it gets of each file and run, and neighbours become
// one request.
#pragma once

#include <array>
#include <functional>

#include "libsort/base/monitor.h"
#include "libsort/io/device_gauge.h"
#include "libsort/io/device_queue.h"

namespace spillway {

class SharedQueue {
 public:
  using Lock = Monitor::Lock;

  // It must stay, with its bytes and its file, for as long as it is pending.
  class Operation {
   public:
    virtual ~Operation() = default;

    TransferState transfer;
    std::optional<unsigned> registered_buffer;
    LatencyMeter* latencies = nullptr;
    bool is_urgent = false;  // It goes before older ones that are not.

    [[nodiscard]] bool is_pending(const Lock& /*lock*/) const { return is_pending_; }

   private:
    friend class SharedQueue;

    // Called under the lock, whether it failed or not.
    virtual void on_end() noexcept {}

    bool is_pending_ = false;
    Operation* next_ = nullptr;  // In the backlog, or in its request.
  };

  struct Options {
    std::size_t least_depth_bytes = 0;
    bool has_registered_buffers = false;
    std::function<void()> before_waiting;  // Is called without the lock.
  };

  // Borrows the meter.
  SharedQueue(std::unique_ptr<DeviceQueue> device, Options options, ChainMeter& meter);

  [[nodiscard]] Lock lock() { return Lock(monitor_); }
  [[nodiscard]] DevicePace pace();

  // Adds to the backlog, and submits that once it makes a batch.
  void add(Lock& lock, Operation& operation) noexcept;
  // Submits what the device has room for, or leaves that to the thread that is driving.
  void submit(Lock& lock) noexcept { drive(lock, false); }
  // The same, if some operations have had to stay behind. Threads that are not waiting for the
  // device call it every few milliseconds.
  void poll() noexcept;

  // `done` is a condition as Monitor::wait() takes it, which pending operations will make true.
  template <typename Done>
  void wait(Lock& lock, Done done) noexcept {
    while (!done()) {
      drive(lock, true);
      monitor_.wait(lock, [&] { return !has_driver_ || done(); });
    }
  }

 private:
  static constexpr unsigned kDepth = DeviceQueue::kDepth;

  struct Request : DeviceQueue::Request {
    std::array<iovec, DeviceQueue::kMostPieces> memory;
    Operation* operations = nullptr;
    bool jumps = false;
    double start_seconds = 0;
  };

  void push(Operation& operation) noexcept;
  Operation* take(Operation** link) noexcept;
  Operation* take_follower() noexcept;
  Operation* take_oldest() noexcept;
  [[nodiscard]] bool can_start() const;
  Request& make_request(double now) noexcept;
  void drive(Lock& lock, bool waits) noexcept;
  void end(Request& request, std::int64_t result, double now) noexcept;

  const std::unique_ptr<DeviceQueue> device_;  // The driver's.
  const Options options_;
  ChainMeter::Section driving_;
  const Stopwatch clock_;
  std::atomic<bool> is_holding_back_ = false;

  Monitor monitor_;  // Guards the rest.
  bool has_driver_ = false;
  Operation* backlog_ = nullptr;
  Operation** backlog_end_ = &backlog_;
  std::size_t added_bytes_ = 0;  // Since the backlog was last submitted.
  IoQueue::Request head_;        // Where the last request ended.
  std::vector<Request> requests_{kDepth};
  std::vector<Request*> idle_requests_;
  std::size_t in_flight_bytes_ = 0;
  DeviceGauge gauge_;
  DevicePace pace_ = gauge_.pace(options_.least_depth_bytes);
};

}  // namespace spillway
