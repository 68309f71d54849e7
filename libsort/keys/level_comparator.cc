#include "libsort/keys/level_comparator.h"

#include <cstring>

namespace spillway {
namespace {

constexpr std::size_t kEntriesPerLevel = CodePoints::kContinuation + 1;

}  // namespace

LevelComparator::LevelComparator(const CollationTable& table)
    : table_(table),
      levels_(table.locale().collation_levels()),
      entries_(levels_ * kEntriesPerLevel * sizeof(WeightEntry)) {
  for (std::size_t level = 0; level < levels_; ++level) {
    entries(level)[0] = kLacksWeights;  // A NUL ends what strcoll() reads.
    entries(level)[CodePoints::kContinuation] = CodePoints::kContinuationEntry;
  }
  if (table.encoding() == CollationTable::Encoding::other || !passes_self_test()) levels_ = 0;
}

WeightEntry* LevelComparator::entries(std::size_t level) const {
  return entries_.as<WeightEntry>() + level * kEntriesPerLevel;
}

bool LevelComparator::passes_self_test() const {
  static constexpr char kSamples[][8 + kSlackBytes] = {"b",   "ab", "Ab",       "a b",
                                                       "a-b", "be", "b\xc3\xa9"};
  for (std::size_t i = 1; i < std::size(kSamples); ++i) {
    const std::optional<int> sign = compare(kSamples[i - 1], kSamples[i]);
    const int expected = strcoll_l(kSamples[i - 1], kSamples[i], table_.locale().handle());
    if (sign && sign != three_way(expected, 0)) return false;
  }
  return true;
}

// Where positions count, so do the ends of characters. A NUL marks them, which no weight holds.
WeightEntry LevelComparator::look_up(std::string_view character, std::size_t level) const {
  const std::optional<CollationTable::Weights> weights = table_.weights(character, level);
  if (!weights || (weights->bytes.empty() ? weights->counts_position : weights->is_backward)) {
    return kLacksWeights;
  }
  std::string bytes(weights->bytes);
  if (weights->counts_position) bytes += '\0';
  return make_weight_entry(bytes);
}

// Returns whether any entry was new.
bool LevelComparator::learn(std::string_view text, const CodePoints& points,
                            std::size_t level) const {
  bool has_learnt = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::uint16_t point = points.all()[at];
    const std::atomic_ref entry(entries(level)[point]);
    if (entry.load(std::memory_order_relaxed) != 0) continue;
    const std::size_t size = table_.is_utf8() ? sequence_size(text[at]) : 1;
    entry.store(look_up(text.substr(at, size), level) | table_.contraction_flags(point),
                std::memory_order_relaxed);
    has_learnt = true;
  }
  return has_learnt;
}

std::optional<int> LevelComparator::compare(std::string_view a, std::string_view b) const {
  CodePoints points_a;
  CodePoints points_b;
  if (levels_ == 0 || !points_a.decode(a, table_.is_utf8()) ||
      !points_b.decode(b, table_.is_utf8())) {
    return std::nullopt;
  }
  CodePoints::Buffer buffer_a;
  CodePoints::Buffer buffer_b;
  for (std::size_t level = 0; level < levels_;) {
    const std::optional<std::string_view> x = points_a.join(entries(level), buffer_a);
    const std::optional<std::string_view> y =
        x ? points_b.join(entries(level), buffer_b) : std::nullopt;
    if (y) {
      if (const int sign = compare_bytes(*x, *y); sign != 0) return sign;
      ++level;
    } else if (!(x ? learn(b, points_b, level) : learn(a, points_a, level))) {
      return std::nullopt;
    }
  }
  return 0;
}

}  // namespace spillway
