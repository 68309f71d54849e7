#include "libsort/mapreduce/job/scheduler.h"

#include <gmock/gmock.h>

#include <random>

namespace spillway::mapreduce {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

AttemptId map(std::size_t task, std::size_t number = 0) { return {TaskKind::map, task, number}; }
AttemptId reduce(std::size_t task, std::size_t number = 0) {
  return {TaskKind::reduce, task, number};
}

// Stands in for the cluster, and holds the scheduler to its contract.
class World final : public Scheduler::Effects {
 public:
  World(const SchedulerRules& rules, const std::vector<NodeCapacity>& nodes)
      : scheduler(rules, *this) {
    for (std::size_t node = 0; node < nodes.size(); ++node) scheduler.add_node(node, nodes[node]);
  }

  // Returns what was launched.
  std::vector<AttemptId> advance(double seconds = 0) {
    scheduler.advance(now += seconds);
    return std::exchange(launched_, {});
  }
  std::vector<AttemptId> end(const AttemptId& attempt, Outcome outcome = Outcome::succeeded) {
    scheduler.end(attempt, outcome);
    return advance();
  }

  Scheduler scheduler;
  double now = 0;
  std::map<AttemptId, std::size_t> running;  // With their nodes.
  std::set<AttemptId> doomed;
  std::map<AttemptId, std::size_t> succeeded;
  std::set<AttemptId> undecided;
  std::vector<AttemptId> committed;
  std::vector<std::size_t> abandoned;

 private:
  void launch(const AttemptId& attempt, std::size_t node) override {
    EXPECT_TRUE(undecided.insert(attempt).second);
    running[attempt] = node;
    launched_.push_back(attempt);
  }
  void kill(const AttemptId& attempt, std::size_t node) override {
    EXPECT_EQ(running.at(attempt), node);
    EXPECT_TRUE(doomed.insert(attempt).second);
  }
  void settle(const AttemptId& attempt, Outcome outcome) override {
    if (outcome == Outcome::succeeded) succeeded[attempt] = running.at(attempt);
    EXPECT_EQ(running.erase(attempt), 1);
  }
  void commit(const AttemptId& attempt) override {
    EXPECT_TRUE(succeeded.contains(attempt));
    EXPECT_EQ(undecided.erase(attempt), 1);
    committed.push_back(attempt);
  }
  void discard(const AttemptId& attempt) override { EXPECT_EQ(undecided.erase(attempt), 1); }
  void abandon(TaskKind /*kind*/, std::size_t task) override { abandoned.push_back(task); }

  std::vector<AttemptId> launched_;
};

const NodeCapacity kOneSlot{{1, 1}};
const NodeCapacity kTwoSlots{{2, 2}};

TEST(Scheduler, ReducesStartWhileMapsRunAndMapsCommitLast) {
  World world({.kinds = {{.tasks = 4}, {.tasks = 1}}, .slow_start = 0.5}, {kTwoSlots});
  EXPECT_THAT(world.advance(), ElementsAre(map(0), map(1)));
  EXPECT_THAT(world.end(map(1)), ElementsAre(map(2)));
  EXPECT_THAT(world.end(map(0)), ElementsAre(map(3), reduce(0)));
  for (const AttemptId& attempt : {map(2), map(3), reduce(0)}) world.end(attempt);
  EXPECT_EQ(world.scheduler.outcome(), Outcome::succeeded);
  EXPECT_THAT(world.committed, ElementsAre(reduce(0), map(0), map(1), map(2), map(3)));
}

TEST(Scheduler, AFailedTaskTriesAnotherNodeAndThenFailsTheJob) {
  World world({.kinds = {{.tasks = 2, .most_failures = 3}}}, {kOneSlot, kOneSlot});
  world.advance();
  EXPECT_THAT(world.end(map(0), Outcome::failed), IsEmpty());
  EXPECT_THAT(world.end(map(1)), ElementsAre(map(0, 1)));
  EXPECT_EQ(world.running.at(map(0, 1)), 1);
  EXPECT_THAT(world.end(map(0, 1), Outcome::killed), ElementsAre(map(0, 2)));
  EXPECT_THAT(world.end(map(0, 2), Outcome::failed), ElementsAre(map(0, 3)));
  world.end(map(0, 3), Outcome::failed);
  EXPECT_EQ(world.scheduler.outcome(), Outcome::failed);
}

TEST(Scheduler, TheToleratedPercentageIsExact) {
  World world({.kinds = {{.tasks = 4, .most_failures = 1, .tolerated_percent = 49}}}, {kTwoSlots});
  world.advance();
  world.end(map(1), Outcome::failed);
  EXPECT_THAT(world.abandoned, ElementsAre(1));
  EXPECT_FALSE(world.scheduler.outcome());
  world.end(map(0), Outcome::failed);
  EXPECT_EQ(world.scheduler.outcome(), Outcome::failed);
}

TEST(Scheduler, ALostNodeOrOutputRunsItsMapsAgain) {
  World world({.kinds = {{.tasks = 2}, {.tasks = 1}}, .slow_start = 1}, {kOneSlot, kOneSlot});
  world.advance();
  world.end(map(0));
  world.end(map(1));
  world.scheduler.lose_node(0);
  EXPECT_THAT(world.advance(), ElementsAre(map(0, 1)));
  EXPECT_THAT(world.end(map(0, 1)), ElementsAre(reduce(0, 1)));
  world.scheduler.lose_output(map(0, 0));
  EXPECT_THAT(world.advance(), IsEmpty());
  for (int reports = 0; reports < 2; ++reports) world.scheduler.lose_output(map(1));
  EXPECT_THAT(world.advance(), ElementsAre(map(1, 1)));
}

TEST(Scheduler, ALostOutputUsesUpNoAttemptButCannotGoOnForEver) {
  World world({.kinds = {{.tasks = 1, .most_failures = 1}, {.tasks = 1}}}, {kTwoSlots});
  world.advance();
  for (std::size_t number = 0; number < 4; ++number) {
    EXPECT_FALSE(world.scheduler.outcome());
    world.end(map(0, number));
    world.scheduler.lose_output(map(0, number));
    world.advance();
  }
  EXPECT_EQ(world.scheduler.outcome(), Outcome::failed);
}

TEST(Scheduler, OnlyASlowAttemptGetsARivalAndTheLoserIsKilled) {
  for (const bool speculates : {false, true}) {
    World world({.kinds = {{.tasks = 2, .speculates = speculates}}}, {kTwoSlots, kTwoSlots});
    world.advance();
    world.advance(10);
    EXPECT_THAT(world.end(map(0)), IsEmpty());
    EXPECT_THAT(world.advance(4), IsEmpty());
    ASSERT_EQ(world.advance(2).size(), speculates ? 1 : 0);
    if (!speculates) continue;
    EXPECT_NE(world.running.at(map(1, 1)), world.running.at(map(1, 0)));
    EXPECT_THAT(world.advance(100), IsEmpty());
    world.end(map(1, 1));
    EXPECT_THAT(world.doomed, ElementsAre(map(1, 0)));
    EXPECT_FALSE(world.scheduler.outcome());
    world.end(map(1, 0));
    EXPECT_THAT(world.committed, ElementsAre(map(0), map(1, 1)));
    EXPECT_EQ(world.scheduler.outcome(), Outcome::succeeded);
  }
}

TEST(Scheduler, TheThresholdAndTheCapBoundSpeculation) {
  const auto rivals = [](double deviations, double share) {
    World world({.kinds = {{.tasks = 6, .speculates = true}},
                 .slow_deviations = deviations,
                 .speculative_share = share},
                {{{20, 0}}});
    world.advance();
    world.advance(0.1);
    world.end(map(0));
    world.advance(0.8);
    world.end(map(1));
    for (int step = 0; step < 10; ++step) world.advance(0.5);
    return world.running.size() - 4;
  };
  EXPECT_EQ(rivals(1, 0.1), 1);
  EXPECT_EQ(rivals(1, 1), 4);
  EXPECT_EQ(rivals(20, 1), 0);
}

TEST(Scheduler, AReduceLeavesMemoryForAMapAndGivesWayToOne) {
  World world({.kinds = {{.tasks = 1, .claim_bytes = 40}, {.tasks = 2, .claim_bytes = 50}},
               .slow_start = 0},
              {{{2, 2}, 100}});
  EXPECT_THAT(world.advance(), ElementsAre(map(0), reduce(0)));
  world.advance(1);
  EXPECT_THAT(world.end(map(0)), ElementsAre(reduce(1)));
  world.scheduler.lose_output(map(0));
  EXPECT_THAT(world.advance(), IsEmpty());
  EXPECT_THAT(world.doomed, ElementsAre(reduce(1)));
  EXPECT_THAT(world.end(reduce(1), Outcome::killed), ElementsAre(map(0, 1)));
  EXPECT_THAT(world.end(map(0, 1)), ElementsAre(reduce(1, 1)));
}

// Here a reduce can only succeed once every map has an output on a living node.
TEST(Scheduler, WhateverHappensEveryTaskCommitsExactlyOnce) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    std::mt19937 random(seed);
    const auto below = [&](std::size_t limit) { return random() % limit; };
    SchedulerRules rules{.slow_start = static_cast<double>(below(3)) / 2};
    for (const TaskKind kind : kTaskKinds)
      rules.kinds[kind] = {below(12), 1000, 0, below(2) == 0, below(3) * 60};
    std::vector<NodeCapacity> nodes(1 + below(4));
    for (NodeCapacity& node : nodes) node = {{1 + below(3), 1 + below(3)}, 100 + below(200)};
    World world(rules, nodes);

    for (int step = 0; !world.scheduler.outcome(); ++step) {
      ASSERT_LT(step, 20'000) << "it is stuck";
      world.advance(static_cast<double>(below(3)));
      std::map<std::pair<std::size_t, TaskKind>, std::size_t> load;
      for (const auto& [attempt, node] : world.running) {
        ASSERT_LE((++load[{node, attempt.kind}]), nodes.at(node).slots[attempt.kind]);
      }
      if (world.running.empty()) continue;
      const AttemptId attempt =
          std::next(world.running.begin(), static_cast<long>(below(world.running.size())))->first;
      const std::size_t event = below(40);
      if (event == 0 && nodes.size() > 1) {
        nodes.pop_back();
        world.scheduler.lose_node(nodes.size());
      } else if (event == 1 && rules.kinds.reduce.tasks > 0 && !world.succeeded.empty()) {
        const AttemptId done = world.succeeded.begin()->first;
        if (done.kind == TaskKind::map) world.scheduler.lose_output(done);
      } else if (event < 8 && !(event > 3 && attempt.kind == TaskKind::reduce)) {
        world.scheduler.end(attempt, Outcome::failed);
      } else if (attempt.kind == TaskKind::map || world.doomed.contains(attempt) ||
                 world.scheduler.finished(TaskKind::map) == rules.kinds.map.tasks) {
        world.scheduler.end(attempt, Outcome::succeeded);
      }
    }
    ASSERT_EQ(world.scheduler.outcome(), Outcome::succeeded);
    ASSERT_THAT(world.running, IsEmpty());
    ASSERT_THAT(world.undecided, IsEmpty());
    std::set<std::pair<TaskKind, std::size_t>> tasks;
    for (const AttemptId& attempt : world.committed)
      ASSERT_TRUE(tasks.emplace(attempt.kind, attempt.task).second);
    ASSERT_EQ(tasks.size(), rules.kinds.map.tasks + rules.kinds.reduce.tasks);
  }
}

}  // namespace
}  // namespace spillway::mapreduce
