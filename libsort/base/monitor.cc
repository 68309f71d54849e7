#include "libsort/base/monitor.h"

#include <array>

namespace spillway {

void Monitor::lock() {
  mutex_.lock();
  held_.emplace(section_);
}

// Waking a thread takes far longer than anything else under the lock, so it comes after.
void Monitor::unlock() {
  constexpr unsigned kMostWaking = 2;
  std::array<Waiter*, kMostWaking> chosen{};
  for (Waiter** link = &oldest_; *link != nullptr && waking_ < kMostWaking;) {
    Waiter& waiter = **link;
    if (waiter.test(waiter.condition)) {
      *link = waiter.next;
      chosen[waking_++] = &waiter;
    } else {
      link = &waiter.next;
    }
  }
  held_.reset();
  mutex_.unlock();
  for (Waiter* const waiter : chosen) {
    if (waiter != nullptr) sem_post(&waiter->woken);
  }
}

void Monitor::sleep(Waiter& waiter) {
  sem_init(&waiter.woken, 0, 0);
  Waiter** end = &oldest_;
  while (*end != nullptr) end = &(*end)->next;
  *end = &waiter;
  unlock();
  while (sem_wait(&waiter.woken) != 0) continue;  // A signal handler ran.
  sem_destroy(&waiter.woken);
  lock();
  --waking_;
}

}  // namespace spillway
