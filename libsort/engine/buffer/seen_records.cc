#include "libsort/engine/buffer/seen_records.h"

#include <array>
#include <mutex>

namespace spillway {
namespace {

// Calls make_room() when the cache is full, and visit(number, found) for each record.
template <typename MakeRoom, typename Visit>
void look_up_all(RepeatCache& cache, const Arrivals& arrivals, std::size_t records,
                 std::uint32_t note, MakeRoom make_room, Visit visit) {
  std::array<std::string_view, RepeatCache::kGroup> group;
  std::array<RepeatCache::Found, RepeatCache::kGroup> found;
  for (std::size_t first = 0; first < records; first += group.size()) {
    if (cache.is_full()) make_room();
    const std::size_t size = std::min(group.size(), records - first);
    for (std::size_t i = 0; i < size; ++i) group[i] = arrivals.record(first + i);
    cache.look_up({group.data(), size}, note, found.data());
    for (std::size_t i = 0; i < size; ++i) visit(static_cast<std::uint32_t>(first + i), found[i]);
  }
}

}  // namespace

std::size_t count_repeats(RepeatCache& cache, const Arrivals& arrivals, std::size_t records,
                          std::uint32_t* fresh, std::uint32_t* counts) {
  std::size_t fresh_count = 0;
  const auto visit = [&](std::uint32_t number, RepeatCache::Found found) {
    if (found.is_repeat) {
      ++counts[found.head->note];
      return;
    }
    fresh[fresh_count++] = number;
    if (found.head != nullptr) found.head->note = number & RepeatCache::kMostNote;
  };
  cache.clear();
  look_up_all(
      cache, arrivals, records, 0, [&] { cache.clear(); }, visit);
  return fresh_count;
}

std::size_t SeenRecords::drop_repeats(std::uint64_t ticket, const Arrivals& arrivals,
                                      std::size_t records, std::uint32_t* fresh) {
  constexpr std::uint32_t kMostNote = RepeatCache::kMostNote;
  const auto note = static_cast<std::uint32_t>(ticket);
  std::shared_lock lock(mutex_);
  const auto make_room = [&] {
    lock.unlock();
    clear_if_full();
    lock.lock();
  };
  std::size_t fresh_count = 0;
  // Notes wrap around. Few chunks are in hand at once, so a later one's is only a little ahead.
  const auto visit = [&](std::uint32_t number, RepeatCache::Found found) {
    if (!found.is_repeat || ((note - found.head->note) & kMostNote) > kMostNote / 2) {
      fresh[fresh_count++] = number;
    }
  };
  look_up_all(cache_, arrivals, records, note, make_room, visit);
  return fresh_count;
}

// The others soon see that it is full too, and let go of the lock.
void SeenRecords::clear_if_full() {
  const std::lock_guard lock(mutex_);
  if (cache_.is_full()) cache_.clear();
}

}  // namespace spillway
