// Decides which attempt runs where, and what its end means. It does no I/O and reads no clock, so
// the same code drives every executor and runs in tests without a process.
//
// Maps and reduces have slots of their own, so waiting reduces cannot keep the maps that they wait
// for from running. Memory is shared: there a reduce leaves room for a map, and gives way to one.
// Every event takes time in proportion to the nodes and the running attempts, not to the tasks.
#pragma once

#include <spillway/job.h>

#include <array>
#include <deque>
#include <set>

#include "libsort/mapreduce/task/task_kind.h"

namespace spillway::mapreduce {

struct AttemptId {
  TaskKind kind = TaskKind::map;
  std::size_t task = 0;
  std::size_t number = 0;

  auto operator<=>(const AttemptId&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct TaskRules {
  std::size_t tasks = 0;
  std::size_t most_failures = 4;  // Of one task's attempts.
  std::size_t tolerated_percent = 0;
  bool speculates = false;
  std::uint64_t claim_bytes =
      0;  // Of a node's memory. A task that has a node to itself always fits.
};

struct SchedulerRules {
  ByKind<TaskRules> kinds;
  double slow_start = 0.05;        // The share of maps that are done when reduces start.
  double slow_deviations = 1;      // How far past the mean time an attempt is slow.
  double speculative_share = 0.1;  // Of the running attempts; but one is always allowed.
};

struct NodeCapacity {
  ByKind<std::size_t> slots;
  std::uint64_t memory_bytes = 0;
};

class Scheduler {
 public:
  // None of these may call the scheduler.
  class Effects {
   public:
    virtual ~Effects() = default;
    virtual void launch(const AttemptId& attempt, std::size_t node) = 0;
    // Its end must still be reported.
    virtual void kill(const AttemptId& attempt, std::size_t node) = 0;
    // Once for each launch. An attempt that succeeds too late counts as killed.
    virtual void settle(const AttemptId& attempt, Outcome outcome) = 0;
    // One of these for each launch, unless the job fails.
    virtual void commit(const AttemptId& attempt) = 0;
    virtual void discard(const AttemptId& attempt) = 0;
    // The job goes on without this task.
    virtual void abandon(TaskKind kind, std::size_t task) = 0;
  };

  Scheduler(const SchedulerRules& rules, Effects& effects);

  void add_node(std::size_t node, const NodeCapacity& capacity);
  // Its attempts count as killed, and the maps whose outputs it held run again.
  void lose_node(std::size_t node);
  // Reports about attempts that are not running are ignored.
  void end(const AttemptId& attempt, Outcome outcome);
  // A reduce cannot fetch this map's output. Its node may be dead, so that uses up none of the
  // map's attempts; but the job fails when it has happened to one map several times.
  void lose_output(const AttemptId& attempt);

  // Starts all that may start. Events until the next call count as happening at `seconds`.
  void advance(double seconds);

  // Nothing while it runs. It succeeds only when no attempt is running any more.
  [[nodiscard]] std::optional<Outcome> outcome() const { return outcome_; }
  [[nodiscard]] std::size_t finished(TaskKind kind) const { return kinds_[kind].finished; }

 private:
  struct Task {
    std::size_t attempts = 0;
    std::size_t alive = 0;  // Attempts that run and have not been told to die.
    std::size_t failures = 0;
    std::size_t lost_outputs = 0;
    std::vector<std::size_t> failed_on;  // A node for each of both.
    std::optional<std::size_t> winner;   // It stays until another succeeds, even if it is lost.
    std::size_t winners_node = 0;
    bool is_finished = false;
  };
  struct Kind {
    std::vector<Task> tasks;
    std::size_t next_fresh = 0;
    std::deque<std::size_t> retries;
    std::size_t finished = 0;
    std::size_t abandoned = 0;
    // Of the times of its successes.
    double samples = 0;
    double sum = 0;
    double sum_of_squares = 0;

    [[nodiscard]] bool has_waiting() const { return !retries.empty() || next_fresh < tasks.size(); }
  };
  struct Node {
    NodeCapacity capacity;
    ByKind<std::size_t> running;
  };
  struct Running {
    std::size_t node = 0;
    double start_seconds = 0;
    bool is_speculative = false;
    bool is_doomed = false;
  };

  Task& task_of(const AttemptId& attempt) { return kinds_[attempt.kind].tasks[attempt.task]; }
  [[nodiscard]] bool is_complete(TaskKind kind) const;
  [[nodiscard]] bool has_reduces() const { return rules_.kinds[TaskKind::reduce].tasks > 0; }
  [[nodiscard]] bool has_all_output() const;
  [[nodiscard]] double age(const AttemptId& attempt, const Running& running) const;

  void succeed(const AttemptId& attempt, const Running& running);
  void fail(const AttemptId& attempt, std::size_t node);
  void reopen_map(std::size_t map);
  void doom(const AttemptId& attempt, Running& running);
  void conclude();

  [[nodiscard]] bool admits(const Node& node, TaskKind kind) const;
  [[nodiscard]] std::optional<std::size_t> choose_node(TaskKind kind,
                                                       std::span<const std::size_t> avoided) const;
  void start(TaskKind kind, std::size_t task, std::size_t node, bool is_speculative);
  void start_waiting(TaskKind kind);
  void make_way_for_maps();
  void speculate(TaskKind kind);

  const SchedulerRules rules_;
  Effects& effects_;
  ByKind<Kind> kinds_;
  std::map<std::size_t, Node> nodes_;
  std::map<AttemptId, Running> running_;
  double now_ = 0;
  double maps_done_at_ = 0;
  std::optional<Outcome> outcome_;
};

}  // namespace spillway::mapreduce
