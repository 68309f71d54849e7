// A mutex whose holders can wait for a condition, and are woken only when it holds.
//
// Whoever unlocks tests the conditions of the waiters, so nobody has to signal, and no signal can
// be forgotten. At most two waiters are on their way at a time, and each wakes the next as it
// unlocks. So one free resource does not wake all who want it, and an event that concerns all of
// them spreads like a tree.
#pragma once

#include <semaphore.h>

#include <mutex>
#include <optional>

#include "libsort/base/chain_meter.h"

namespace spillway {

class Monitor {
 public:
  using Lock = std::unique_lock<Monitor>;

  // With a meter, which is borrowed, it is a section of the chain.
  explicit Monitor(ChainMeter* meter = nullptr) : section_(meter) {}

  void lock();
  void unlock();

  // Any thread may call holds(), under the lock. It must not throw, and may read only what the
  // lock guards, or what changes before somebody takes it.
  template <typename Condition>
  void wait(Lock& /*lock*/, Condition holds) {
    while (!holds()) {
      Waiter waiter{&holds,
                    [](void* condition) { return (*static_cast<Condition*>(condition))(); }};
      sleep(waiter);
    }
  }

 private:
  struct Waiter {
    void* condition;
    bool (*test)(void*);
    Waiter* next = nullptr;
    sem_t woken{};  // Unlike a condition variable, it may go as soon as its waiter is awake.
  };

  void sleep(Waiter& waiter);

  ChainMeter::Section section_;
  std::mutex mutex_;
  std::optional<ChainMeter::Exclusive> held_;
  Waiter* oldest_ = nullptr;
  unsigned waking_ = 0;
};

}  // namespace spillway
