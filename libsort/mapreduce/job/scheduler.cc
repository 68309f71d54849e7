#include "libsort/mapreduce/job/scheduler.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace spillway::mapreduce {
namespace {

// However alike the others were, an attempt is not slow before it has run this long.
constexpr double kLeastSlowSeconds = 1;
constexpr double kLeastSlowFactor = 1.5;

constexpr std::size_t kMostLostOutputs = 4;

}  // namespace

Scheduler::Scheduler(const SchedulerRules& rules, Effects& effects)
    : rules_(rules), effects_(effects) {
  for (const TaskKind kind : kTaskKinds) kinds_[kind].tasks.resize(rules.kinds[kind].tasks);
}

bool Scheduler::is_complete(TaskKind kind) const {
  return kinds_[kind].finished == kinds_[kind].tasks.size();
}

bool Scheduler::has_all_output() const {
  return is_complete(has_reduces() ? TaskKind::reduce : TaskKind::map);
}

// A reduce is not slow for waiting on maps.
double Scheduler::age(const AttemptId& attempt, const Running& running) const {
  return now_ - std::max(running.start_seconds, attempt.kind == TaskKind::map ? 0 : maps_done_at_);
}

void Scheduler::add_node(std::size_t node, const NodeCapacity& capacity) {
  nodes_[node] = {capacity};
}

void Scheduler::lose_node(std::size_t node) {
  if (!nodes_.contains(node)) return;
  for (auto next = running_.begin(); next != running_.end();) {
    const auto [attempt, running] = *next++;
    if (running.node == node) end(attempt, Outcome::killed);
  }
  nodes_.erase(node);
  if (!has_reduces()) return;
  for (std::size_t map = 0; map < kinds_.map.tasks.size(); ++map) {
    const Task& task = kinds_.map.tasks[map];
    if (task.is_finished && task.winner && task.winners_node == node) reopen_map(map);
  }
}

void Scheduler::end(const AttemptId& attempt, Outcome outcome) {
  const auto found = running_.find(attempt);
  if (found == running_.end()) return;
  const Running running = found->second;
  running_.erase(found);
  --nodes_.at(running.node).running[attempt.kind];
  Task& task = task_of(attempt);
  if (running.is_doomed) {
    outcome = Outcome::killed;
  } else {
    --task.alive;
  }
  effects_.settle(attempt, outcome);
  if (outcome == Outcome::succeeded) return succeed(attempt, running);
  effects_.discard(attempt);
  if (outcome == Outcome::failed) fail(attempt, running.node);
  if (!running.is_doomed && !task.is_finished && task.alive == 0) {
    kinds_[attempt.kind].retries.push_back(attempt.task);
  }
}

void Scheduler::succeed(const AttemptId& attempt, const Running& running) {
  Kind& kind = kinds_[attempt.kind];
  Task& task = task_of(attempt);
  if (task.winner) effects_.discard({attempt.kind, attempt.task, *task.winner});
  task.winner = attempt.number;
  task.winners_node = running.node;
  task.is_finished = true;
  ++kind.finished;
  const double seconds = age(attempt, running);
  ++kind.samples;
  kind.sum += seconds;
  kind.sum_of_squares += seconds * seconds;
  if (attempt.kind == TaskKind::map) maps_done_at_ = now_;
  // A map that feeds reduces may have to run again, so it commits only with the job.
  if (attempt.kind == TaskKind::reduce || !has_reduces()) effects_.commit(attempt);

  auto rival = running_.lower_bound({attempt.kind, attempt.task});
  for (; task.alive > 0; ++rival) doom(rival->first, rival->second);
}

void Scheduler::fail(const AttemptId& attempt, std::size_t node) {
  const TaskRules& rules = rules_.kinds[attempt.kind];
  Kind& kind = kinds_[attempt.kind];
  Task& task = task_of(attempt);
  task.failed_on.push_back(node);
  if (++task.failures < rules.most_failures || task.alive > 0) return;
  task.is_finished = true;
  ++kind.finished;
  // Some reduces may have read a map that once succeeded, so the others cannot go without it.
  if (!task.winner && ++kind.abandoned * 100 <= rules.tolerated_percent * rules.tasks) {
    effects_.abandon(attempt.kind, attempt.task);
  } else if (!outcome_) {
    outcome_ = Outcome::failed;
  }
}

void Scheduler::lose_output(const AttemptId& attempt) {
  Task& task = task_of(attempt);
  if (!task.is_finished || task.winner != attempt.number) return;
  reopen_map(attempt.task);
  task.failed_on.push_back(task.winners_node);
  if (++task.lost_outputs < kMostLostOutputs || outcome_) return;
  outcome_ = Outcome::failed;
}

void Scheduler::reopen_map(std::size_t map) {
  kinds_.map.tasks[map].is_finished = false;
  --kinds_.map.finished;
  kinds_.map.retries.push_back(map);
}

void Scheduler::doom(const AttemptId& attempt, Running& running) {
  if (std::exchange(running.is_doomed, true)) return;
  --task_of(attempt).alive;
  effects_.kill(attempt, running.node);
}

void Scheduler::advance(double seconds) {
  now_ = seconds;
  if (outcome_) return;
  if (has_all_output()) return conclude();
  start_waiting(TaskKind::map);
  if (static_cast<double>(kinds_.map.finished) >=
      rules_.slow_start * static_cast<double>(kinds_.map.tasks.size())) {
    start_waiting(TaskKind::reduce);
  }
  make_way_for_maps();
  for (const TaskKind kind : kTaskKinds) speculate(kind);
}

void Scheduler::conclude() {
  for (auto& [attempt, running] : running_) doom(attempt, running);
  if (!running_.empty()) return;
  for (std::size_t map = 0; has_reduces() && map < kinds_.map.tasks.size(); ++map) {
    const std::optional<std::size_t> winner = kinds_.map.tasks[map].winner;
    if (winner) effects_.commit({TaskKind::map, map, *winner});
  }
  outcome_ = Outcome::succeeded;
}

bool Scheduler::admits(const Node& node, TaskKind kind) const {
  if (node.running[kind] >= node.capacity.slots[kind]) return false;
  ByKind<std::size_t> wanted = node.running;
  ++wanted[kind];
  if (!is_complete(TaskKind::map)) wanted.map = std::max<std::size_t>(wanted.map, 1);
  return wanted.map + wanted.reduce == 1 ||
         wanted.map * rules_.kinds.map.claim_bytes +
                 wanted.reduce * rules_.kinds.reduce.claim_bytes <=
             node.capacity.memory_bytes;
}

// The least busy. A node is avoided only while there is another, free or not.
std::optional<std::size_t> Scheduler::choose_node(TaskKind kind,
                                                  std::span<const std::size_t> avoided) const {
  const auto is_avoided = [&](const auto& entry) {
    return std::find(avoided.begin(), avoided.end(), entry.first) != avoided.end();
  };
  const bool has_others = !std::all_of(nodes_.begin(), nodes_.end(), is_avoided);
  std::optional<std::size_t> chosen;
  std::size_t least = SIZE_MAX;
  for (const auto& entry : nodes_) {
    const auto& [number, node] = entry;
    if (node.running[kind] >= least || !admits(node, kind) || (has_others && is_avoided(entry))) {
      continue;
    }
    chosen = number;
    least = node.running[kind];
  }
  return chosen;
}

void Scheduler::start(TaskKind kind, std::size_t task, std::size_t node, bool is_speculative) {
  const AttemptId attempt{kind, task, kinds_[kind].tasks[task].attempts++};
  ++task_of(attempt).alive;
  ++nodes_.at(node).running[kind];
  running_[attempt] = {node, now_, is_speculative};
  effects_.launch(attempt, node);
}

void Scheduler::start_waiting(TaskKind kind) {
  Kind& state = kinds_[kind];
  // A retry that must wait for another node goes to the back, so it holds up no other for long.
  for (std::size_t tries = std::min<std::size_t>(state.retries.size(), 64 * nodes_.size());
       tries > 0 && choose_node(kind, {}); --tries) {
    const std::size_t task = state.retries.front();
    state.retries.pop_front();
    if (const auto node = choose_node(kind, state.tasks[task].failed_on)) {
      start(kind, task, *node, false);
    } else {
      state.retries.push_back(task);
    }
  }
  while (state.next_fresh < state.tasks.size()) {
    const std::optional<std::size_t> node = choose_node(kind, {});
    if (!node) return;
    start(kind, state.next_fresh++, *node, false);
  }
}

// Reduces that took all memory after the last map would wait for ever for one that must run again.
void Scheduler::make_way_for_maps() {
  const auto is_hope = [](const auto& entry) {
    return entry.first.kind == TaskKind::map || entry.second.is_doomed;
  };
  if (!kinds_.map.has_waiting() || running_.empty() ||
      std::any_of(running_.begin(), running_.end(), is_hope)) {
    return;
  }
  auto& [attempt, running] = *std::max_element(
      running_.begin(), running_.end(),
      [](const auto& a, const auto& b) { return a.second.start_seconds < b.second.start_seconds; });
  doom(attempt, running);
  if (task_of(attempt).alive == 0) kinds_.reduce.retries.push_back(attempt.task);
}

void Scheduler::speculate(TaskKind kind) {
  const Kind& state = kinds_[kind];
  if (!rules_.kinds[kind].speculates || state.has_waiting() || state.samples == 0 ||
      (kind == TaskKind::reduce && !is_complete(TaskKind::map))) {
    return;
  }
  const double mean = state.sum / state.samples;
  const double deviation =
      std::sqrt(std::max(0.0, state.sum_of_squares / state.samples - mean * mean));
  double slowest_age = std::max(
      {kLeastSlowSeconds, kLeastSlowFactor * mean, mean + rules_.slow_deviations * deviation});
  std::optional<AttemptId> slowest;
  double rivals = 0;
  for (const auto& [attempt, running] : running_) {
    if (attempt.kind != kind || running.is_doomed) continue;
    const Task& task = state.tasks[attempt.task];
    rivals += running.is_speculative && task.alive > 1 ? 1 : 0;
    if (task.alive > 1 || task.failures >= rules_.kinds[kind].most_failures ||
        age(attempt, running) <= slowest_age) {
      continue;
    }
    slowest = attempt;
    slowest_age = age(attempt, running);
  }
  const double allowed =
      std::max(1.0, rules_.speculative_share * static_cast<double>(running_.size()));
  if (!slowest || rivals + 1 > allowed) return;
  if (const auto node = choose_node(kind, std::array{running_.at(*slowest).node})) {
    start(kind, slowest->task, *node, true);
  }
}

}  // namespace spillway::mapreduce
