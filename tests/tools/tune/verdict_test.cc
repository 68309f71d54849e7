#include <gmock/gmock.h>

#include <random>

#include "libsort/tune/experiment.h"

namespace spillway::tune {
namespace {

// Sweeps eight points whose times are noisy. That of the value 3 is times `factor`.
Verdict noisy_sweep(Results& results, std::uint64_t seed, double factor) {
  std::mt19937_64 random(seed);
  std::lognormal_distribution noise(0.0, 0.15);
  const auto run = [&](const Point& point) {
    return RunRecord{.seconds = noise(random) * (point == Point{{"mb", "3"}} ? factor : 1)};
  };
  const Workload workload;
  Experiment(workload, results, 5, run, [](const Trial&) {
  }).sweep({{"mb", {"1", "2", "3", "4", "5", "6", "7", "8"}}});
  return judge(results);
}

TEST(Verdict, NoiseSeldomWinsAndARealGainNearlyAlwaysDoes) {
  int false_changes = 0;
  int found = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    Results alike;
    false_changes += noisy_sweep(alike, seed, 1).choice->point.empty() ? 0 : 1;
    Results unlike;
    const Verdict verdict = noisy_sweep(unlike, seed, 0.4);
    found += verdict.is_alone && verdict.choice->point == Point{{"mb", "3"}} ? 1 : 0;
  }
  EXPECT_LE(false_changes, 20);
  EXPECT_GE(found, 380);
}

TEST(Verdict, TheTestOfMannAndWhitneyGivesTheTablesValues) {
  EXPECT_NEAR(chance_of_noise({1, 2, 3, 4, 5}, {6, 7, 8, 9, 10}), 1.0 / 252, 1e-12);
  EXPECT_NEAR(chance_of_noise({1, 2, 3, 4, 9}, {5, 6, 7, 8, 10}), 12.0 / 252, 1e-12);
  EXPECT_NEAR(chance_of_noise({4, 5, 6}, {1, 2, 3}), 1, 1e-12);
}

TEST(Verdict, OneLuckyRunIsNotRankedAgainstMedians) {
  const Results results{
      .trials = {{{}, {4, 4, 4, 4, 4}}, {{{"a", "1"}}, {2}}, {{{"a", "2"}}, {3, 3, 3, 3, 3}}}};
  const std::vector<std::vector<std::string>> rows = results_table(results);
  EXPECT_EQ(rows[1][0], "a=2");
  EXPECT_EQ(rows[2][0], "as given");
  EXPECT_THAT(rows[3], testing::ElementsAre("a=1", "not ranked: dropped after 1 run"));
  EXPECT_EQ(judge(results).choice, &results.trials[2]);
}

TEST(Experiment, WarmsUpAndThenGivesEveryPointOneRunInEachRound) {
  std::vector<std::string> order;
  Results results;
  const auto run = [&](const Point& point) {
    order.push_back(describe(point));
    return RunRecord{.seconds = 1};
  };
  const Workload workload;
  Experiment(workload, results, 4, run, [](const Trial&) {}).sweep({{"a", {"1", "2"}}});
  ASSERT_EQ(order.size(), 13);
  for (auto round = order.begin() + 1; round != order.end(); round += 3) {
    EXPECT_THAT(std::vector(round, round + 3),
                testing::UnorderedElementsAre("as given", "a=1", "a=2"));
  }
  EXPECT_EQ(results.trials[0].seconds.size(), 4);
}

TEST(Verdict, TheCheapestAdequatePointHasTheFewestThreadsWithinATenthOfTheFastest) {
  tune::Results results;
  results.trials.push_back({{}, {0.5}});
  for (const auto& [threads, memory, seconds] : {std::tuple("16", "64", 1.0),
                                                 {"4", "1024", 1.02},
                                                 {"4", "256", 1.09},
                                                 {"4", "64", 1.2},
                                                 {"2", "64", 1.11}})
    results.trials.push_back({{{"threads", threads}, {"memory", memory}}, {seconds}});
  EXPECT_EQ(tune::cheapest_adequate(results), &results.trials[3]);
}

}  // namespace
}  // namespace spillway::tune
