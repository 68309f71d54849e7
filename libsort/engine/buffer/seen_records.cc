#include "libsort/engine/buffer/seen_records.h"

#include <array>
#include <mutex>

namespace spillway {

std::size_t SeenRecords::drop_repeats(std::uint64_t ticket, const Arrivals& arrivals,
                                      std::size_t records, std::uint32_t* fresh) {
  constexpr std::uint32_t kMostNote = RepeatCache::kMostNote;
  const auto note = static_cast<std::uint32_t>(ticket);
  std::array<std::string_view, RepeatCache::kGroup> group;
  std::array<RepeatCache::Found, RepeatCache::kGroup> found;
  std::size_t fresh_count = 0;
  std::shared_lock lock(mutex_);
  for (std::size_t first = 0; first < records; first += group.size()) {
    if (cache_.is_full()) {
      lock.unlock();
      clear_if_full();
      lock.lock();
    }
    const std::size_t size = std::min(group.size(), records - first);
    for (std::size_t i = 0; i < size; ++i) group[i] = arrivals.record(first + i);
    cache_.look_up({group.data(), size}, note, found.data());
    for (std::size_t i = 0; i < size; ++i) {
      // Notes wrap around. Few chunks are in hand at once, so a later one's is only a little ahead.
      if (!found[i].is_repeat || ((note - found[i].head->note) & kMostNote) > kMostNote / 2)
        fresh[fresh_count++] = static_cast<std::uint32_t>(first + i);
    }
  }
  return fresh_count;
}

// The others soon see that it is full too, and let go of the lock.
void SeenRecords::clear_if_full() {
  const std::lock_guard lock(mutex_);
  if (cache_.is_full()) cache_.clear();
}

}  // namespace spillway
