#include "libsort/engine/spill/memory_room.h"

#include <algorithm>

#include "libsort/base/bytes.h"
#include "libsort/base/machine.h"

namespace spillway {

std::uint64_t MemoryRoom::free_bytes() {
  const Machine machine;
  const std::uint64_t free = machine.free_memory_bytes() + machine.free_swap_bytes();
  const std::uint64_t resident = resident_bytes();
  // The buffer is full by the first spill, so a budget far above that is mostly never used.
  if (!expected_resident_bytes_)
    expected_resident_bytes_ = std::min(budget_bytes_, resident + free / 2);
  // The kernel needs some too, and so does the page cache of the other files.
  const std::uint64_t margin =
      std::clamp<std::uint64_t>(machine.total_memory_bytes() / 6, 8 * kMiB, 256 * kMiB);
  return minus(free, minus(*expected_resident_bytes_, resident) + margin);
}

}  // namespace spillway
