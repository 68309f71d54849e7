#include "libsort/io/preallocator.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>

#include "libsort/base/bytes.h"
#include "libsort/base/system_calls.h"

namespace spillway {

void Preallocator::reach(std::uint64_t end) {
  if (end <= allocated_to_) return;
  const std::lock_guard lock(mutex_);
  const std::uint64_t begin = allocated_to_;
  if (end <= begin) return;
  end += std::min(std::clamp<std::uint64_t>(end / 16, 8 * kMiB, 256 * kMiB),
                  minus(least_end_.value_or(UINT64_MAX), end));
  // Passing `ulimit -f` raises a signal, also where the bytes themselves would have fitted.
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  const std::uint64_t size = minus(std::min<std::uint64_t>(end, limit.rlim_cur), begin);
  hint(fallocate(file_.fd(), least_end_ ? FALLOC_FL_KEEP_SIZE : 0, static_cast<off_t>(begin),
                 static_cast<off_t>(size)));
  allocated_to_ = end;  // Only now may others pass without the lock.
}

}  // namespace spillway
