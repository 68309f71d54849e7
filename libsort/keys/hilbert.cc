#include "libsort/keys/hilbert.h"

#include <algorithm>

namespace spillway {
namespace {

std::uint64_t head_of(std::string_view key) {
  std::uint64_t head = 0;
  key.copy(reinterpret_cast<char*>(&head), sizeof head);
  return __builtin_bswap64(head);
}

}  // namespace

// Skilling's method ("Programming the Hilbert curve", 2004). At each level, from the coarsest on,
// the cell that the point is in turns or mirrors the finer levels. The levels' bits, taken in turn,
// are then the Gray code of the index.
std::uint64_t hilbert_index(std::span<std::uint32_t> point, unsigned bits) {
  std::uint64_t code = 0;
  for (unsigned level = bits; level-- > 0;) {
    const std::uint32_t finer = (1U << level) - 1;
    for (std::uint32_t& axis : point) {
      const std::uint32_t bit = axis >> level & 1;
      const std::uint32_t exchanged = (point[0] ^ axis) & finer & (bit - 1);
      point[0] ^= exchanged | (finer & (0 - bit));
      axis ^= exchanged;
      code = code << 1 | bit;
    }
  }
  for (unsigned shift = 1; shift < 64; shift *= 2) code ^= code >> shift;
  return code;
}

void HilbertOrder::add(std::span<const std::string> keys) {
  draws_.push_back(draw_);
  for (std::size_t column = 0; column < keys.size(); ++column)
    columns_[column].keys.push_back(keys[column].substr(0, kMostKeyBytes));
  if (draws_.size() < kMostSampledRows) return;
  most_draw_ /= 2;
  for (Column& column : columns_) {
    std::size_t kept = 0;
    for (std::size_t row = 0; row < draws_.size(); ++row) {
      if (draws_[row] <= most_draw_) column.keys[kept++].swap(column.keys[row]);
    }
    column.keys.resize(kept);
  }
  std::erase_if(draws_, [this](std::uint64_t draw) { return draw > most_draw_; });
}

void HilbertOrder::end_sample() {
  for (auto& [keys, heads, before] : columns_) {
    std::ranges::sort(keys);
    for (std::uint32_t row = 0; row < keys.size(); ++row) {
      if (row > 0 && keys[row] == keys[row - 1]) continue;
      heads.push_back(head_of(keys[row]));
      before.push_back(row);
    }
    before.push_back(static_cast<std::uint32_t>(keys.size()));
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  }
}

// A frequent value lies in the middle of the ranks that its rows would have.
std::uint32_t HilbertOrder::rank(std::size_t column, std::string_view key) const {
  const auto& [keys, heads, before] = columns_[column];
  key = key.substr(0, kMostKeyBytes);
  const auto [low, high] = std::equal_range(heads.begin(), heads.end(), head_of(key));
  const auto end = keys.begin() + (high - heads.begin());
  const auto found = std::lower_bound(end - (high - low), end, key);
  const std::size_t place = found - keys.begin();
  const std::uint64_t twice =
      before[place] + before[place + (found != end && *found == key ? 1 : 0)];
  return static_cast<std::uint32_t>((twice << bits()) / (2 * before.back() + 1));
}

}  // namespace spillway
