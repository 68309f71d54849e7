#include "libsort/api/key_sample.h"

#include <algorithm>

#include "libsort/base/bytes.h"

namespace spillway::detail {

void KeySample::take(const Record& record) {
  constexpr std::size_t kMostBytes = 192 * kKiB;
  next_at_bytes_ = offered_bytes_ + spread(random_(), 2 * stride_bytes_);
  if (record.key.size() > kMostBytes / 8) return;
  keys_.push_back({std::string(record.key), record.partition});
  held_bytes_ += sizeof(Key) + record.key.size();
  if (held_bytes_ <= kMostBytes) return;
  std::shuffle(keys_.begin(), keys_.end(), random_);
  keys_.resize(keys_.size() / 2);
  stride_bytes_ = offered_bytes_ / keys_.size();
  held_bytes_ = 0;
  for (const Key& key : keys_) held_bytes_ += sizeof(Key) + key.bytes.size();
}

std::vector<Range> KeySample::cut(std::span<const KeySample> samples, const RecordOrder& order,
                                  std::size_t count, std::uint32_t partition) {
  std::vector<std::pair<std::string_view, double>> keys;
  double total_bytes = 0;
  for (const KeySample& sample : samples) {
    for (const Key& key : sample.keys_) {
      if (key.partition != partition) continue;
      const double bytes =
          static_cast<double>(sample.offered_bytes_) / static_cast<double>(sample.keys_.size());
      total_bytes += keys.emplace_back(key.bytes, bytes).second;
    }
  }
  std::ranges::stable_sort(
      keys, [&](const auto& a, const auto& b) { return order.is_less(a.first, b.first); });

  std::vector<Range> ranges = {{partition}};
  double bytes_before = 0;
  for (std::size_t i = 1; i < keys.size() && ranges.size() < count; ++i) {
    bytes_before += keys[i - 1].second;
    const bool is_due = bytes_before * static_cast<double>(count) >=
                        total_bytes * static_cast<double>(ranges.size());
    if (!is_due || !order.is_less(keys[i - 1].first, keys[i].first)) continue;
    ranges.back().to = keys[i].first;
    ranges.push_back({partition, std::string(keys[i].first)});
  }
  return ranges;
}

}  // namespace spillway::detail
