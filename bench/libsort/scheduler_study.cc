// Drives the real scheduler through 100 TB on 500 simulated nodes, with the tasks that the defaults
// give, and prints a table of what that costs the driver. No task runs, and no message is sent.

#include <cstdio>
#include <queue>
#include <random>

#include "libsort/base/machine.h"
#include "libsort/mapreduce/job/planning.h"
#include "libsort/mapreduce/job/stage.h"
#include "libsort/mapreduce/sort/layout.h"

namespace spillway::mapreduce {
namespace {

constexpr std::size_t kNodes = 500;
constexpr std::size_t kCores = 32;
constexpr std::uint64_t kNodeMemoryBytes = 128 * kGiB;
constexpr std::uint64_t kInputBytes = 100'000'000'000'000;
constexpr std::size_t kLostNodes = 5;

// An attempt takes from 0.5 to 1.5 units of time, and a reduce only counts those with all maps
// done.
class SimulatedCluster final : private Scheduler::Effects {
 public:
  SimulatedCluster(const SchedulerRules& rules, std::size_t slots)
      : rules_(rules), scheduler_(rules, *this) {
    for (std::size_t node = 0; node < kNodes; ++node)
      scheduler_.add_node(node, {{slots, slots}, kNodeMemoryBytes});
  }

  // Returns how many attempts it took. Nodes are lost at even steps of the tasks.
  std::size_t run() {
    const std::size_t tasks = rules_.kinds.map.tasks + rules_.kinds.reduce.tasks;
    std::size_t lost = 0;
    for (std::size_t ended = 0; scheduler_.advance(now_), !scheduler_.outcome(); ++ended) {
      if (scheduler_.finished(TaskKind::map) == rules_.kinds.map.tasks) {
        for (const AttemptId& reduce : std::exchange(waiting_, {})) begin(reduce);
      }
      if (ends_.empty()) throw Error(ErrorCode::io, "the scheduler has stalled");
      const auto [time, attempt, outcome] = ends_.top();
      ends_.pop();
      now_ = time;
      scheduler_.end(attempt, outcome);
      if (lost < kLostNodes && ended > tasks * (lost + 1) / (kLostNodes + 1))
        scheduler_.lose_node(lost++);
    }
    if (scheduler_.outcome() != Outcome::succeeded)
      throw Error(ErrorCode::io, "the job has failed");
    return attempts_;
  }

 private:
  using End = std::tuple<double, AttemptId, Outcome>;

  void begin(const AttemptId& attempt) {
    ends_.emplace(now_ + durations_(random_), attempt, Outcome::succeeded);
  }

  void launch(const AttemptId& attempt, std::size_t /*node*/) override {
    ++attempts_;
    attempt.kind == TaskKind::map ? begin(attempt) : waiting_.push_back(attempt);
  }
  void kill(const AttemptId& attempt, std::size_t /*node*/) override {
    ends_.emplace(now_, attempt, Outcome::killed);
  }
  void settle(const AttemptId& /*attempt*/, Outcome /*outcome*/) override {}
  void commit(const AttemptId& /*attempt*/) override {}
  void discard(const AttemptId& /*attempt*/) override {}
  void abandon(TaskKind /*kind*/, std::size_t /*task*/) override {}

  const SchedulerRules rules_;
  Scheduler scheduler_;
  std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::uniform_real_distribution<double> durations_{0.5, 1.5};
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
  std::vector<AttemptId> waiting_;
  double now_ = 0;
  std::size_t attempts_ = 0;
};

void print_row(const char* work, const SchedulerRules& rules, std::size_t slots) {
  const double start_seconds = process_cpu_seconds();
  const std::size_t attempts = SimulatedCluster(rules, slots).run();
  std::printf("| %s | %zu | %zu | %zu | %.2f s |\n", work, rules.kinds.map.tasks,
              rules.kinds.reduce.tasks, attempts, process_cpu_seconds() - start_seconds);
}

void print_job(const char* work, const JobConf& conf) {
  const std::size_t slots = kNodes * kCores;
  print_row(work,
            rules_for(conf, (kInputBytes - 1) / split_size(conf, kInputBytes, slots) + 1,
                      reduce_count(conf, kInputBytes, slots)),
            kCores);
}

void print_table() {
  std::printf(
      "| Work | Maps | Reduces | Attempts | The scheduler's processor time "
      "|\n|---|---|---|---|---|\n");
  const Allocation allocation{kNodes, kNodeMemoryBytes / 4};
  JobConf conf;
  print_row(
      "`sort --executor slurm`",
      rules_of_sort(conf, (kInputBytes - 1) / usual_split_bytes(kInputBytes, allocation, false) + 1,
                    usual_ranges(kInputBytes, allocation)),
      1);
  conf.set_total_order(true);
  print_job("`job --total-order`", conf);
  conf.set_int("fs.local.block.size", 64 * kMiB);
  print_job("The same with splits of 64 MiB", conf);
}

}  // namespace
}  // namespace spillway::mapreduce

int main() {
  try {
    spillway::mapreduce::print_table();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "scheduler_study: %s\n", error.what());
    return 1;
  }
}
