// One deep queue of direct reads and writes for all threads of a sort.
//
// A block that one thread reads ahead is needed by another, so rings of their own would leave each
// waiting for the others to reap. Here whoever needs a completion reaps them all. One thread at a
// time *drives* the ring, without the lock; others add to the backlog, which the driver submits
// before it leaves. So nobody waits for the disk unless they need it, and there is no I/O thread.
#pragma once

#include <array>

#include "libsort/base/meter.h"
#include "libsort/base/monitor.h"
#include "libsort/io/io.h"
#include "libsort/io/uring.h"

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

    [[nodiscard]] bool is_pending(const Lock& /*lock*/) const { return is_pending_; }

   private:
    friend class SharedQueue;

    // Called under the lock, whether it failed or not.
    virtual void on_end() noexcept {}

    bool is_pending_ = false;
    Operation* next_ = nullptr;
  };

  // Over the host's I/O if there is any, else over a ring. Null if there can be no ring.
  static std::unique_ptr<SharedQueue> open(Io* host_io, Meter& meter);

  [[nodiscard]] Uring* ring() const { return ring_.get(); }
  [[nodiscard]] Lock lock() { return Lock(monitor_); }

  // Adds to the backlog, and submits that once it makes a batch.
  void add(Lock& lock, Operation& operation) noexcept;
  // Submits the backlog, or leaves it to the thread that is driving.
  void submit(Lock& lock) noexcept { drive(lock, false); }

  // `done` is a condition as Monitor::wait() takes it, which pending operations will make true.
  template <typename Done>
  void wait(Lock& lock, Done done) noexcept {
    while (!done()) {
      drive(lock, true);
      monitor_.wait(lock, [&] { return !has_driver_ || done(); });
    }
  }

 private:
  static constexpr unsigned kDepth = 128;

  explicit SharedQueue(Meter& meter) : meter_(meter) {}

  void push(Operation& operation) noexcept;
  void drive(Lock& lock, bool waits) noexcept;
  void start(std::span<Operation* const> batch) noexcept;
  void reap(bool waits) noexcept;

  Meter& meter_;
  std::unique_ptr<IoQueue> host_queue_;
  std::unique_ptr<Uring> ring_;

  // The driver's:
  bool ring_is_usable_ = true;
  std::size_t in_flight_ = 0;
  std::array<IoQueue::Completion, kDepth> reaped_;
  std::size_t reaped_count_ = 0;

  Monitor monitor_;  // Guards the rest.
  bool has_driver_ = false;
  Operation* backlog_ = nullptr;
  Operation** backlog_end_ = &backlog_;
  std::size_t backlog_bytes_ = 0;
};

}  // namespace spillway
