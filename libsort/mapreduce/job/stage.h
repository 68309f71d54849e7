// Runs one set of tasks on the cluster, by carrying out what a Scheduler decides. A job has two
// stages: its planning task, and then its maps and reduces. A sort has one for each of its steps.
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
  bool keeps_logs = true;
};

struct StageWork {
  SchedulerRules rules;
  std::vector<std::vector<Split>> splits;  // What each map reads.
  bool plans = false;                      // Then it has one map, for all the files.

  // The rest is for a stage with a plan. The order of a reduce may depend on the reports of all
  // maps.
  std::function<std::string(const AttemptId&, std::span<const Report> maps)> order_of;
  ByKind<std::size_t> first_numbers;  // In the names of its tasks.
  std::vector<std::string> outputs;   // In place of maps: where the reduces find their input.
};

// As the job's keys have them.
SchedulerRules rules_for(const JobConf& conf, std::size_t maps, std::size_t reduces);

class JobStage final : private Scheduler::Effects, private Cluster::Listener {
 public:
  JobStage(const Driver& driver, StageWork work);

  // Adds to the driver's result. Returns false unless it succeeded.
  bool run();

  // Of each task's last success.
  [[nodiscard]] std::span<const Report> reports(TaskKind kind) const { return reports_[kind]; }
  // If a task with an order has failed in a way that another attempt would too. That ends the
  // stage.
  [[nodiscard]] const std::optional<std::pair<AttemptId, Failure>>& refusal() const {
    return refusal_;
  }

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
  const StageWork work_;
  Scheduler scheduler_;
  std::map<std::string, Launched> launched_;  // By name, while they run.
  Report arriving_;                           // Of the attempt whose end is being reported.
  ByKind<std::vector<Report>> reports_;
  std::vector<std::size_t> map_winners_;
  double slowest_map_seconds_ = 0;
  std::string last_failure_;
  std::optional<std::pair<AttemptId, Failure>> refusal_;
  bool is_hopeless_ = false;
};

}  // namespace spillway::mapreduce
