// Work is planted by spinning on the thread's own clock, so a busy machine changes nothing.
#include "libsort/base/chain_meter.h"

#include <gtest/gtest.h>

#include "libsort/base/machine.h"
#include "libsort/base/team.h"

namespace spillway::test {
namespace {

void work_for(int milliseconds) {
  for (const std::int64_t end = thread_cpu_ns() + milliseconds * 1'000'000LL;
       thread_cpu_ns() < end;)
    continue;
}

class Chain : public testing::Test {
 protected:
  void SetUp() override { meter_.end_phase(); }

  void run_tasks(int count, const Team::Task& task) {
    Team::Lock lock = team_.lock();
    int ended = 0;
    for (int i = 0; i < count; ++i) {
      team_.post_short(lock, [&](unsigned member) {
        task(member);
        const Team::Lock held = team_.lock();
        ++ended;
      });
    }
    team_.help_until(lock, 0, [&] { return ended == count; });
    lock.unlock();
    team_.join();  // Only then has the last task been counted.
  }

  // Counting any of the planted work twice, or leaving it out, would miss by more.
  void expect_chain(double milliseconds) {
    const double measured = 1000 * meter_.end_phase();
    EXPECT_GE(measured, milliseconds);
    EXPECT_LT(measured, 1.45 * milliseconds);
  }

  ChainMeter meter_;
  Team team_{8, nullptr, &meter_};
};

TEST_F(Chain, TasksThatRunSideBySideCountOnce) {
  run_tasks(6, [](unsigned /*member*/) { work_for(30); });
  expect_chain(30);
}

TEST_F(Chain, ASectionCountsForAllWhoPassItAndNotAgainInTheirTasks) {
  Monitor serial(&meter_);
  run_tasks(2, [&](unsigned /*member*/) {
    const Monitor::Lock lock(serial);
    work_for(20);
  });
  expect_chain(40);
}

TEST_F(Chain, TwoSectionsDoNotAddUp) {
  std::array<ChainMeter::Section, 2> readers{ChainMeter::Section(&meter_),
                                             ChainMeter::Section(&meter_)};
  std::atomic<int> next = 0;
  run_tasks(4, [&](unsigned /*member*/) {
    const ChainMeter::Exclusive reading(readers.at(next++ % 2));
    work_for(15);
  });
  expect_chain(30);
}

// As a reader does that waits for the ranges of a compressed file.
TEST_F(Chain, TasksThatAThreadTakesUpInsideASectionAreNoPartOfIt) {
  ChainMeter::Section reader(&meter_);
  {
    const ChainMeter::Exclusive reading(reader);
    work_for(30);
    for (int i = 0; i < 3; ++i) {
      const ChainMeter::Task decoding(&meter_);
      work_for(10);
    }
  }
  expect_chain(30);
}

TEST_F(Chain, StepsAddUpAndEachPhaseStartsAnew) {
  for (int phase = 0; phase < 2; ++phase) {
    for (int step = 0; step < 3; ++step) {
      for (int task = 0; task < 2; ++task) {
        const ChainMeter::Task timed(&meter_);
        work_for(10);
      }
      meter_.end_step();
    }
    expect_chain(30);
  }
}

}  // namespace
}  // namespace spillway::test
