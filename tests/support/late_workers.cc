// For LD_PRELOAD: every thread but the first is late for each lock. So a worker that has given its
// result is still tidying up when the caller moves on.

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  static const auto real =
      reinterpret_cast<int (*)(pthread_mutex_t*)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"));
  if (gettid() != getpid()) usleep(20'000);
  return real(mutex);
}
