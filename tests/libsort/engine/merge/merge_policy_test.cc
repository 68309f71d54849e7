#include "libsort/engine/merge/merge_policy.h"

#include <gmock/gmock.h>

#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

MergeLoad run_of(std::uint64_t bytes, std::size_t block_bytes) {
  return load_of_run({.extent = {bytes / 100, bytes},
                      .blocks = bytes / block_bytes + 1,
                      .longest_record_bytes = 100,
                      .largest_index_bytes = 4 * kKiB},
                     Order(), block_bytes);
}

TEST(MergePolicy, ManyRunsTakeOnePassOnManyThreads) {
  const MergeLimits limits{.memory_bytes = 240 * kMiB,
                           .threads = 32,
                           .block_bytes = 128 * kKiB,
                           .consumer_bytes = 128 * kKiB};
  const std::vector<MergeLoad> runs(118, run_of(100 * kMiB, limits.block_bytes));
  EXPECT_EQ(plan_merge({}, runs, limits, {}).steps.size(), 1);
  MergeLoad all;
  for (const MergeLoad& run : runs) all += run;
  EXPECT_EQ(size_merge(all, limits).threads, 32);
}

TEST(MergePolicy, EveryRunIsMergedOnceAndNoMergeExceedsItsLimits) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random(seed);
    const MergeLimits limits{.memory_bytes = between(random, 4, 200) * kMiB,
                             .threads = one_of<unsigned>(random, {1, 2, 8, 64}),
                             .block_bytes = one_of(random, {4 * kKiB, 64 * kKiB, 256 * kKiB})};
    const PassRules rules{.most_inputs = one_of<std::size_t>(random, {2, 10, SIZE_MAX}),
                          .is_stable = random() % 2 == 0};
    std::vector<MergeLoad> runs(between(random, 2, 400));
    for (MergeLoad& run : runs)
      run = run_of(between(random, 1, 100'000) * kKiB, limits.block_bytes);

    std::vector<int> uses(runs.size());
    for (const parts::MergeStep& step : plan_merge({}, runs, limits, rules).steps) {
      MergeLoad load;
      for (const std::size_t number : step) {
        load += runs.at(number);
        ++uses[number];
      }
      ASSERT_LE(step.size(), rules.most_inputs);
      ASSERT_LE(load.shared_bytes, limits.memory_bytes);
      ASSERT_LE(size_merge(load, limits).memory_bytes, limits.memory_bytes);
      runs.push_back(run_of(load.weight, limits.block_bytes));
      uses.push_back(0);
    }
    uses.pop_back();
    ASSERT_THAT(uses, testing::Each(1));
  }
}

TEST(MergePolicy, TheSmallestHeldInputsGoToDisk) {
  std::vector<HeldLoad> held;
  for (const std::uint64_t bytes : {30, 10, 50, 20})
    held.push_back({load_of_batch({1, bytes}), bytes});
  EXPECT_THAT(plan_merge(held, {}, {.memory_bytes = kMiB}, {.most_held_bytes = 85}).evicted,
              testing::UnorderedElementsAre(1, 3));
}

}  // namespace
}  // namespace spillway::test
