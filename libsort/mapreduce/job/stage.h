// Runs one set of tasks on the cluster, by carrying out what a Scheduler decides. A job has two
// stages: its planning task, and then its maps and reduces.
#pragma once

#include "libsort/mapreduce/job/cluster.h"
#include "libsort/mapreduce/job/input_files.h"
#include "libsort/mapreduce/job/wire.h"

namespace spillway::mapreduce {

// What the stages of a job share.
struct Driver {
  const JobConf& conf;
  const JobOptions& options;
  const InputVersions& inputs;  // As they were listed.
  Cluster& cluster;
  OutputCommitter& committer;
  const Stopwatch& watch;
  JobResult& result;
};

class JobStage final : private Scheduler::Effects, private Cluster::Listener {
 public:
  // Each split is a map, unless the stage plans: then they are the files for its one task.
  JobStage(const Driver& driver, std::vector<Split> splits, bool plans);

  // Adds to the driver's result. Returns false unless it succeeded.
  bool run();

  // After planning has succeeded.
  JobPlan take_plan() { return std::move(reports_.map[0].plan); }

 private:
  struct Launched {
    AttemptId id;
    std::size_t node = 0;
    double start_seconds = 0;
    double fraction = 0;
  };

  void launch(const AttemptId& attempt, std::size_t node) override;
  void kill(const AttemptId& attempt, std::size_t node) override;
  void settle(const AttemptId& attempt, Outcome outcome) override;
  void commit(const AttemptId& attempt) override;
  void discard(const AttemptId& attempt) override;
  void abandon(TaskKind kind, std::size_t task) override;

  void node_is_ready(std::size_t node, const NodeCapacity& capacity) override;
  void node_is_lost(std::size_t node, const std::string& reason) override;
  void receive(std::size_t node, Message& message) override;

  [[nodiscard]] std::optional<std::string> find_changed_input(const AttemptId& attempt) const;
  void take_success(const Launched& launched, Report report);
  void take_failure(const Launched& launched, const Failure& failure);
  void take_lost_output(Message& message);
  [[nodiscard]] std::optional<Outcome> outcome() const;
  [[nodiscard]] std::string name(const AttemptId& attempt) const;
  void count(const char* prefix, TaskKind kind, std::int64_t amount);
  void warn(const std::string& text) const;
  void show_progress() const;
  void add_up();

  const Driver& driver_;
  const std::vector<Split> splits_;
  const bool plans_;
  const SchedulerRules rules_;
  Scheduler scheduler_;
  std::map<std::string, Launched> launched_;  // By name, while they run.
  Report arriving_;                           // Of the attempt whose end is being reported.
  ByKind<std::vector<Report>> reports_;       // Of each task's last success.
  std::vector<std::size_t> map_winners_;
  double slowest_map_seconds_ = 0;
  std::string last_failure_;
  bool has_input_changed_ = false;
};

}  // namespace spillway::mapreduce
