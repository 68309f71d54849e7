#include "libsort/formats/arrow/declared_order.h"

#include <algorithm>
#include <utility>

namespace spillway::columnar {

bool DeclaredOrder::merge(std::span<const std::uint32_t> codes) {
  std::vector<bool> is_seen(codes.empty() ? 0 : std::ranges::max(codes) + 1);
  std::uint32_t before = kNone;
  std::uint32_t new_count = 0;
  for (const std::uint32_t code : codes) {
    if (is_seen[code]) continue;  // Arrow lets a dictionary repeat a value.
    is_seen[code] = true;
    if (code >= values_.size()) {
      ++new_count;
      continue;
    }
    if (before != kNone && rank(before) > rank(code)) return false;
    if (!insert(std::exchange(new_count, 0), before, code)) return false;
    before = code;
  }
  return insert(new_count, before, kNone);
}

// Puts the next `count` codes between two known ones, which must be neighbours.
bool DeclaredOrder::insert(std::uint32_t count, std::uint32_t before, std::uint32_t after) {
  constexpr std::int64_t kGap = std::int64_t{1} << 32;  // There are at most 2^30 values.
  if (count == 0) return true;
  std::uint32_t& link = before == kNone ? first_ : values_[before].next;
  if (link != after) return false;
  const bool is_between = before != kNone && after != kNone;
  const std::int64_t step = is_between ? (rank(after) - rank(before)) / (count + 1) : kGap;
  if (step == 0) return false;
  std::int64_t last = 0;
  if (before != kNone) {
    last = rank(before);
  } else if (after != kNone) {
    last = rank(after) - step * (count + 1);
  }
  link = static_cast<std::uint32_t>(values_.size());
  for (; count > 0; --count)
    values_.push_back({last += step, static_cast<std::uint32_t>(values_.size() + 1)});
  values_.back().next = after;
  return true;
}

std::vector<std::uint32_t> DeclaredOrder::codes_in_order() const {
  std::vector<std::uint32_t> codes;
  for (std::uint32_t code = first_; code != kNone; code = values_[code].next) codes.push_back(code);
  return codes;
}

}  // namespace spillway::columnar
