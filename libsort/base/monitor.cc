#include "libsort/base/monitor.h"

namespace spillway {

void Monitor::lock() {
  mutex_.lock();
  held_.emplace(meter_, section_);
}

void Monitor::unlock() {
  wake_waiters();
  held_.reset();
  mutex_.unlock();
}

void Monitor::sleep(Waiter& waiter) {
  wake_waiters();
  Waiter** end = &oldest_;
  while (*end != nullptr) end = &(*end)->next;
  *end = &waiter;

  held_.reset();
  std::unique_lock lock(mutex_, std::adopt_lock);
  waiter.woken.wait(lock, [&] { return waiter.is_woken; });
  lock.release();
  held_.emplace(meter_, section_);
  --waking_;
}

// A waiter lives on its thread's stack, so it must be told before the mutex is free.
void Monitor::wake_waiters() {
  constexpr unsigned kMostWaking = 2;
  for (Waiter** link = &oldest_; *link != nullptr && waking_ < kMostWaking;) {
    Waiter& waiter = **link;
    if (!waiter.test(waiter.condition)) {
      link = &waiter.next;
      continue;
    }
    *link = waiter.next;
    ++waking_;
    waiter.is_woken = true;
    waiter.woken.notify_one();
  }
}

}  // namespace spillway
