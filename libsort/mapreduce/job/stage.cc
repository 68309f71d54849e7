#include "libsort/mapreduce/job/stage.h"

#include <filesystem>

#include "libsort/base/errors.h"
#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/mapreduce/job/names.h"
#include "libsort/mapreduce/task/reporter.h"

namespace spillway::mapreduce {
namespace {

std::string describe(std::span<const Split> splits) {
  const Split& split = splits[0];
  return in_quotes(split.path) + ", bytes " + std::to_string(split.start) + " to " +
         std::to_string(split.start + split.length) +
         (splits.size() > 1 ? ", and on to " + in_quotes(splits.back().path) : "");
}

// What a reduce finds corrupt is a copy, and the next one may be sound.
bool would_recur(TaskKind kind, const Failure& failure) {
  using enum ErrorCode;
  return failure.code == bad_input || failure.code == invalid_argument || failure.code == limit ||
         (failure.code == corrupt && kind == TaskKind::map);
}

void add_storage(StorageStats& sum, const StorageStats& task) {
  for (const auto count : {&StorageStats::direct_input_bytes, &StorageStats::direct_spill_bytes,
                           &StorageStats::direct_output_bytes,
                           &StorageStats::compressed_spill_bytes, &StorageStats::ring_requests,
                           &StorageStats::ring_submissions, &StorageStats::registered_requests}) {
    sum.*count += task.*count;
  }
  add_latencies(sum.read_latencies, task.read_latencies);
  add_latencies(sum.write_latencies, task.write_latencies);
  if (task.compressed_spill_bytes > 0 || sum.spill_codec.empty()) {
    sum.spill_codec = task.spill_codec;
    sum.compression_cause = task.compression_cause;
  }
}

}  // namespace

SchedulerRules rules_for(const JobConf& conf, std::size_t maps, std::size_t reduces) {
  SchedulerRules rules{
      .slow_start = conf.get_double("mapreduce.job.reduce.slowstart.completedmaps"),
      .slow_deviations = conf.get_double("mapreduce.job.speculative.slowtaskthreshold"),
      .speculative_share =
          conf.get_double("mapreduce.job.speculative.speculative-cap-running-tasks")};
  const auto count = [&](std::string_view key) {
    return static_cast<std::size_t>(conf.get_int(key));
  };
  for (const TaskKind kind : kTaskKinds) {
    rules.kinds[kind] = {.tasks = kind == TaskKind::map ? maps : reduces,
                         .most_failures = count(key_for(kind, "maxattempts")),
                         .tolerated_percent = count(key_for(kind, "failures.maxpercent")),
                         .speculates = conf.get_bool(key_for(kind, "speculative")),
                         .claim_bytes = claimed_bytes(conf, kind)};
  }
  return rules;
}

JobStage::JobStage(const Driver& driver, StageWork work)
    : driver_(driver),
      work_(std::move(work)),
      scheduler_(work_.rules, *this),
      map_winners_(work_.rules.kinds.map.tasks) {
  for (const TaskKind kind : kTaskKinds) {
    reports_[kind].resize(work_.rules.kinds[kind].tasks);
    for (const char* const prefix : {"TOTAL_LAUNCHED_", "NUM_FAILED_", "NUM_KILLED_", "MILLIS_"}) {
      count(prefix, kind, 0);
    }
  }
  for (const auto& [node, capacity] : driver.cluster.capacities())
    scheduler_.add_node(node, capacity);
}

bool JobStage::run() {
  JobResult& result = driver_.result;
  for (std::size_t output = 0; output < work_.outputs.size(); ++output)
    driver_.cluster.broadcast(make_message("output", output, work_.outputs[output]));
  for (;;) {
    scheduler_.advance(driver_.watch.seconds());
    show_progress();
    if (outcome() || driver_.cluster.live_nodes() == 0 || is_cancelled(driver_.options)) break;
    driver_.cluster.poll(*this);
  }
  result.outcome =
      is_cancelled(driver_.options) ? Outcome::killed : outcome().value_or(Outcome::failed);
  if (result.outcome == Outcome::failed) result.failure = last_failure_;
  while (!launched_.empty()) settle(AttemptId(launched_.begin()->second.id), Outcome::killed);
  if (!work_.plans && !refusal_) add_up();
  return result.outcome == Outcome::succeeded;
}

std::optional<Outcome> JobStage::outcome() const {
  return is_hopeless_ ? Outcome::failed : scheduler_.outcome();
}

std::string JobStage::name(const AttemptId& attempt) const {
  const char letter = work_.plans ? 'p' : attempt.kind == TaskKind::map ? 'm' : 'r';
  return attempt_name(driver_.result.id, letter, work_.first_numbers[attempt.kind] + attempt.task,
                      attempt.number);
}

void JobStage::launch(const AttemptId& attempt, std::size_t node) {
  Assignment assignment{.attempt = name(attempt),
                        .kind = attempt.kind,
                        .plans = work_.plans,
                        .task = attempt.task,
                        .maps = work_.splits.size() + work_.outputs.size()};
  const std::size_t nodes = driver_.cluster.live_nodes();
  assignment.peers = (work_.rules.kinds[attempt.kind].tasks + nodes - 1) / nodes;
  if (work_.order_of) {
    assignment.order = work_.order_of(attempt, reports_.map);
  } else if (attempt.kind == TaskKind::map) {
    assignment.splits = work_.splits[attempt.task];
  }
  if (work_.plans) {
    const ByKind<std::size_t> slots = driver_.cluster.capacities().at(node).slots;
    assignment.maps = nodes * slots.map;
    assignment.reduces = nodes * slots.reduce;
  } else {
    assignment.work_directory = driver_.committer.setup_task(assignment.attempt);
  }
  launched_[assignment.attempt] = {attempt, node, driver_.watch.seconds()};
  count("TOTAL_LAUNCHED_", attempt.kind, 1);
  driver_.cluster.send(node, make_message("run", assignment));
}

void JobStage::kill(const AttemptId& attempt, std::size_t node) {
  driver_.cluster.send(node, make_message("kill", name(attempt)));
}

void JobStage::settle(const AttemptId& attempt, Outcome outcome) {
  const Launched launched = launched_.extract(name(attempt)).mapped();
  const double now = driver_.watch.seconds();
  driver_.result.attempts.push_back(
      {name(attempt), driver_.cluster.name(launched.node), outcome, launched.start_seconds, now});
  count("MILLIS_", attempt.kind, static_cast<std::int64_t>((now - launched.start_seconds) * 1000));
  if (outcome != Outcome::succeeded) {
    return count(outcome == Outcome::failed ? "NUM_FAILED_" : "NUM_KILLED_", attempt.kind, 1);
  }
  Report& report = reports_[attempt.kind][attempt.task] = std::exchange(arriving_, {});
  if (attempt.kind == TaskKind::map && !report.sort.timeline.spans.empty() &&
      now - launched.start_seconds > slowest_map_seconds_) {
    slowest_map_seconds_ = now - launched.start_seconds;
    driver_.result.slowest_map = report.sort;
  }
  report.sort.timeline = {};
  if (attempt.kind == TaskKind::reduce || work_.rules.kinds.reduce.tasks == 0) return;
  map_winners_[attempt.task] = attempt.number;
  driver_.cluster.broadcast(make_message("output", attempt.task, report.map_location));
}

void JobStage::commit(const AttemptId& attempt) {
  if (!work_.plans) driver_.committer.commit_task(name(attempt));
}

void JobStage::discard(const AttemptId& attempt) {
  try {
    if (!work_.plans) driver_.committer.abort_task(name(attempt));
  } catch (const std::exception& error) {
    warn("cannot abort " + name(attempt) + ": " + error.what());
  }
}

void JobStage::abandon(TaskKind kind, std::size_t task) {
  const std::string what = task_of(name({kind, task})) +
                           (kind == TaskKind::map ? " (" + describe(work_.splits[task]) + ")" : "");
  driver_.result.abandoned_tasks.push_back(what);
  if (kind == TaskKind::map) driver_.cluster.broadcast(make_message("output", task, ""));
}

void JobStage::node_is_ready(std::size_t node, const NodeCapacity& capacity) {
  scheduler_.add_node(node, capacity);
}

void JobStage::node_is_lost(std::size_t node, const std::string& reason) {
  const bool was_ready = driver_.cluster.was_ready(node);
  const std::string text = (was_ready ? "lost the node " : "cannot set the job up on ") +
                           driver_.cluster.name(node) + ": " + reason;
  if (driver_.cluster.live_nodes() > 0) {
    warn(was_ready ? text + "; what it held runs again elsewhere" : text);
  } else if (!outcome()) {
    last_failure_ = text;
  }
  scheduler_.lose_node(node);
}

void JobStage::receive(std::size_t /*node*/, Message& message) {
  if (outcome()) return;
  if (message.is("lost")) return take_lost_output(message);
  // The rest are signs of life, and whatever else a node's start-up scripts print.
  if (!message.is("progress") && !message.is("done") && !message.is("failed") &&
      !message.is("killed"))
    return;
  const auto found = launched_.find(message.take<std::string>());
  if (found == launched_.end()) return;
  const Launched launched = found->second;
  if (message.is("progress")) {
    message >> found->second.fraction;
  } else if (message.is("killed")) {
    scheduler_.end(launched.id, Outcome::killed);
  } else if (std::optional<std::string> change = find_changed_input(launched.id)) {
    // No retry can help, and no tolerance applies: other maps may have read the old version.
    is_hopeless_ = true;
    last_failure_ = std::move(*change);
  } else if (message.is("failed")) {
    take_failure(launched, message.take<Failure>());
  } else {
    take_success(launched, message.take<Report>());
  }
}

// If an input is as it was listed when an attempt has ended, that is what the attempt has read.
std::optional<std::string> JobStage::find_changed_input(const AttemptId& attempt) const {
  if (attempt.kind != TaskKind::map) return std::nullopt;
  for (const Split& split : work_.splits[attempt.task]) {
    if (auto change = driver_.inputs.at(split.path).find_change()) return change;
  }
  return std::nullopt;
}

void JobStage::take_success(const Launched& launched, Report report) {
  std::error_code error;
  if (!report.part.empty() && std::filesystem::file_size(report.part, error) != report.part_bytes) {
    return take_failure(launched, {.reason = "its finished part " + in_quotes(report.part) +
                                             " has vanished or changed",
                                   .log_directory = driver_.conf.get(kLogsKey).value_or("")});
  }
  arriving_ = std::move(report);
  scheduler_.end(launched.id, Outcome::succeeded);
}

void JobStage::take_failure(const Launched& launched, const Failure& failure) {
  if (work_.plans && failure.code == ErrorCode::invalid_argument)
    throw Error(*failure.code, failure.reason);
  const TaskKind kind = launched.id.kind;
  if (work_.order_of && would_recur(kind, failure)) {
    refusal_.emplace(launched.id, failure);
    is_hopeless_ = true;
    return;
  }
  const std::string work =
      work_.plans             ? " (which cuts the splits, and samples the keys for a total order)"
      : kind == TaskKind::map ? " (" + describe(work_.splits[launched.id.task]) + ")"
                              : "";
  const std::string text = name(launched.id) + work + " failed on " +
                           driver_.cluster.name(launched.node) + ": " + failure.reason;
  const std::vector<std::string>& abandoned = driver_.result.abandoned_tasks;
  const std::size_t abandoned_before = abandoned.size();
  scheduler_.end(launched.id, Outcome::failed);
  if (!scheduler_.outcome()) {
    warn(text);
    if (abandoned.size() == abandoned_before) return;
    return warn("GIVING UP " + abandoned.back() + ", as " + key_for(kind, "failures.maxpercent") +
                " allows");
  }
  last_failure_ = text + (failure.last_words.empty() ? "" : "\nThe end of its standard error:\n") +
                  failure.last_words +
                  (driver_.keeps_logs ? "\nIts logs are in " + failure.log_directory : "");
}

void JobStage::take_lost_output(Message& message) {
  const auto map = message.take<std::size_t>();
  const auto location = message.take<std::string>();
  if (map < work_.outputs.size() && work_.outputs[map] == location) {
    last_failure_ = "a reduce cannot read " + in_quotes(location) +
                    "; see that all nodes share its file system";
    is_hopeless_ = true;
  }
  if (map >= reports_.map.size() || reports_.map[map].map_location != location) return;
  const AttemptId attempt{TaskKind::map, map, map_winners_[map]};
  const std::size_t finished = scheduler_.finished(TaskKind::map);
  scheduler_.lose_output(attempt);
  const std::string text = "a reduce cannot get the output of " + name(attempt);
  if (scheduler_.outcome()) {
    last_failure_ =
        text + ", nor of the attempts before it; " +
        (driver_.keeps_logs ? "see the reduces' logs in " + driver_.conf.get(kLogsKey).value_or("")
                            : "see that the nodes can reach each other by name, on any port");
  } else if (scheduler_.finished(TaskKind::map) < finished) {
    count("NUM_FAILED_", TaskKind::map, 1);
    warn(text + "; the map runs again");
  }
}

void JobStage::count(const char* prefix, TaskKind kind, std::int64_t amount) {
  const std::string counter = prefix + std::string(kind == TaskKind::map ? "MAPS" : "REDUCES");
  if (!work_.plans) driver_.result.counters[std::string(kJobCounters)][counter] += amount;
}

void JobStage::warn(const std::string& text) const {
  if (driver_.options.warn) driver_.options.warn(text);
}

void JobStage::show_progress() const {
  if (work_.plans || !driver_.options.progress) return;
  ByKind<double> done;
  for (const auto& [attempt, launched] : launched_) done[launched.id.kind] += launched.fraction;
  for (const TaskKind kind : kTaskKinds) {
    const auto tasks = static_cast<double>(work_.rules.kinds[kind].tasks);
    done[kind] =
        tasks == 0
            ? 1
            : std::min(1.0, (done[kind] + static_cast<double>(scheduler_.finished(kind))) / tasks);
  }
  driver_.options.progress({done.map, done.reduce});
}

void JobStage::add_up() {
  JobResult& result = driver_.result;
  Stats& sort = result.sort;
  for (const TaskKind kind : kTaskKinds) {
    for (const Report& report : reports_[kind]) {
      for (const auto& [group, members] : report.counters) {
        for (const auto& [counter, value] : members) result.counters[group][counter] += value;
      }
      sort.spills.insert(sort.spills.end(), report.sort.spills.begin(), report.sort.spills.end());
      sort.merges.insert(sort.merges.end(), report.sort.merges.begin(), report.sort.merges.end());
      add_storage(sort.storage, report.sort.storage);
      sort.blocked_seconds += report.sort.blocked_seconds;
      sort.peak_temp_bytes = std::max(sort.peak_temp_bytes, report.sort.peak_temp_bytes);
    }
  }
}

}  // namespace spillway::mapreduce
