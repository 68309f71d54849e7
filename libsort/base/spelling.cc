#include "libsort/base/spelling.h"

#include "libsort/base/text.h"

namespace spillway {
namespace {

// Insertions, deletions, replacements and swaps of neighbours each cost one.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector cost(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  for (std::size_t i = 0; i <= from.size(); ++i) {
    for (std::size_t j = 0; j <= to.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const std::size_t replaced = cost[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      cost[i][j] = std::min({replaced, cost[i - 1][j] + 1, cost[i][j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost.back().back();
}

}  // namespace

std::string suggest(std::string_view word, std::span<const std::string_view> candidates,
                    Prefixes prefixes) {
  if (word.empty()) return "";
  std::string nearest;
  std::size_t least = word.size() > 6 ? 2 : 1;
  for (const std::string_view candidate : candidates) {
    const bool is_meant = (prefixes == Prefixes::count && candidate.starts_with(word)) ||
                          (word.size() > 2 && equal_ignoring_case(word, candidate));
    const std::size_t gap =
        std::max(word.size(), candidate.size()) - std::min(word.size(), candidate.size());
    if (!is_meant && gap > least) continue;
    const std::size_t distance = is_meant ? 0 : edit_distance(word, candidate);
    if (distance > least) continue;
    if (distance < least) nearest.clear();
    least = distance;
    nearest.append(nearest.empty() ? "" : "' or '").append(candidate);
  }
  return nearest.empty() ? "" : "; did you mean '" + nearest + "'?";
}

}  // namespace spillway
