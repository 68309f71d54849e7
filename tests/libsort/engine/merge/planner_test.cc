#include <spillway/parts.h>

#include <gmock/gmock.h>

#include <numeric>

#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

using parts::MergeStep;
using parts::plan_merges;

using Sizes = std::vector<std::uint64_t>;

// Carries a plan out on the runs' numbers, checks its rules, and returns the bytes that it moves.
std::uint64_t checked_cost(Sizes sizes, std::size_t factor, bool stable) {
  std::vector<std::vector<std::size_t>> contents;
  for (std::size_t run = 0; run < sizes.size(); ++run) contents.push_back({run});
  std::vector<std::size_t> all(sizes.size());
  std::iota(all.begin(), all.end(), 0);
  std::uint64_t cost = 0;
  for (const MergeStep& step : plan_merges(sizes, factor, stable)) {
    EXPECT_LE(step.size(), factor);
    std::vector<std::size_t> merged;
    std::uint64_t size = 0;
    for (const std::size_t input : step) {
      merged.insert(merged.end(), contents.at(input).begin(), contents[input].end());
      size += sizes[input];
    }
    contents.push_back(merged);
    cost += sizes.emplace_back(size);
  }
  if (!stable) std::sort(contents.back().begin(), contents.back().end());
  EXPECT_EQ(contents.back(), all);
  return cost;
}

// Tries every sequence of merges.
std::uint64_t least_cost(const Sizes& sizes, std::size_t factor, bool stable) {
  if (sizes.size() == 1) return 0;
  std::uint64_t best = UINT64_MAX;
  for (unsigned chosen = 1; chosen < 1U << sizes.size(); ++chosen) {
    const auto width = static_cast<std::size_t>(std::popcount(chosen));
    const bool neighbours = std::has_single_bit((chosen >> std::countr_zero(chosen)) + 1);
    if (width < 2 || width > factor || (stable && !neighbours)) continue;
    Sizes rest;
    std::uint64_t merged = 0;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if ((chosen >> i & 1) == 0) rest.push_back(sizes[i]);
      merged += (chosen >> i & 1) * sizes[i];
    }
    rest.insert(rest.begin() + std::countr_zero(chosen), merged);
    best = std::min(best, merged + least_cost(rest, factor, stable));
  }
  return best;
}

TEST(Planner, NoOtherPlanMovesFewerBytes) {
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    Sizes sizes(between(random, 2, 6));
    for (std::uint64_t& size : sizes) size = between(random, 1, 1U << between(random, 1, 10));
    const std::size_t factor = between(random, 2, 4);
    for (const bool stable : {false, true}) {
      ASSERT_EQ(checked_cost(sizes, factor, stable), least_cost(sizes, factor, stable)) << trial;
    }
  }
}

TEST(Planner, StabilityCostsNothingWhenRunsAreOfOneSize) {
  for (const std::size_t runs : {1, 10, 11, 40, 64, 65, 100, 101, 1234}) {
    for (const std::size_t factor : {2, 3, 10, 63, 500}) {
      const Sizes sizes(runs, 7);
      EXPECT_EQ(checked_cost(sizes, factor, true), checked_cost(sizes, factor, false))
          << runs << " runs, factor " << factor;
    }
  }
}

TEST(Planner, FortyRunsByTenGoAsInHadoop) {
  std::vector<std::size_t> widths;
  for (const MergeStep& step : plan_merges(Sizes(40, 1), 10, false)) widths.push_back(step.size());
  EXPECT_THAT(widths, testing::ElementsAre(4, 10, 10, 10, 10));
}

}  // namespace
}  // namespace spillway::test
