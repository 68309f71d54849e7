#include "libsort/buffer/seen_records.h"

#include <array>

namespace spillway {

std::size_t sift_repeats(RepeatCache& seen, const Arrivals& arrivals, std::size_t records,
                         std::uint32_t* fresh, std::uint32_t* counts) {
  if (counts != nullptr) seen.clear();
  std::size_t fresh_count = 0;
  std::array<std::string_view, RepeatCache::kGroup> group;
  std::array<RepeatCache::Found, RepeatCache::kGroup> found;
  for (std::size_t first = 0; first < records; first += group.size()) {
    if (seen.is_full()) seen.clear();
    const std::size_t size = std::min(group.size(), records - first);
    for (std::size_t i = 0; i < size; ++i) group[i] = arrivals.record(first + i);
    seen.look_up({group.data(), size}, found.data());
    for (std::size_t i = 0; i < size; ++i) {
      const auto [head, is_repeat] = found[i];
      if (!is_repeat) {
        fresh[fresh_count++] = static_cast<std::uint32_t>(first + i);
        if (head != nullptr) head->note = (first + i) & RepeatCache::kMostNote;
      } else if (counts != nullptr) {
        ++counts[head->note];
      }
    }
  }
  return fresh_count;
}

}  // namespace spillway
