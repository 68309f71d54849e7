// The search changes one setting at a time, and runs each change that the forecast leaves standing
// once. The fastest, and the combination of those that gained, then meet the settings as given in
// fresh rounds until the time is up: the runs that chose them were lucky ones, and do not count.

#include "libsort/base/errors.h"
#include "libsort/base/machine.h"
#include "libsort/base/meter.h"
#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/tune/experiment.h"
#include "libsort/tune/forecast.h"
#include "libsort/tune/interruption.h"
#include "libsort/tune/wording.h"

namespace spillway::tune {
namespace {

using std::to_string;

constexpr std::size_t kMostFinalists = 4;
constexpr std::size_t kMostRounds = 200;  // More would not change a verdict.
constexpr double kHopelessBytes = 1.25;   // Times those that the settings as given move.
constexpr double kPromisingSeconds = 0.97;

// The likeliest gains come first, since time may run out.
std::vector<Choice> candidates(const Workload& workload, const Forecast& given,
                               std::uint64_t task_mib) {
  const Settings& settings = given.first.settings;
  std::vector<Choice> choices;
  const auto offer = [&](std::string_view name, std::initializer_list<std::string> values) {
    for (const std::string& value : values) choices.emplace_back(name, value);
  };
  const std::uint64_t buffer_mib = settings.buffer_bytes.value_or(0) / kMiB;
  if (settings.compress_spills) offer(kCodec, {"none"});
  if (settings.record_percent) offer("io.sort.record.percent", {"auto"});
  if (given.passes > 1)
    offer("io.sort.factor", {to_string(given.first.spills.size() + given.files + 1)});
  if (workload.kind == Kind::job) {
    offer("mapreduce.reduce.input.buffer.percent", {"1"});
    offer("mapreduce.job.jvm.numtasks", {"-1"});
  }
  if (!given.first.spills.empty())
    offer("io.sort.mb", {to_string(task_mib * 3 / 4), to_string(buffer_mib * 2)});
  if (buffer_mib >= 4) offer("io.sort.mb", {to_string(buffer_mib / 2), to_string(buffer_mib / 4)});
  if (!settings.compress_spills) offer(kCodec, {"lz4"});
  if (given.work.plan.waits_for_disk) {
    const std::size_t block_kib = given.work.plan.store.block_bytes / kKiB;
    offer("spillway.spill.block.kb", {to_string(std::min<std::size_t>(4 * block_kib, 16384))});
  }
  offer("io.sort.spill.percent", {settings.spill_percent < 1.0 ? "1" : "0.8", "0.5"});
  offer("spillway.spill.direct", {settings.direct_spills ? "false" : "true"});
  offer("spillway.io", {settings.io == IoBackend::uring ? "sync" : "uring"});
  offer("spillway.io.depth", {settings.io_depth < 4 ? "4" : "2"});
  offer(kCodec, {"zstd"});
  if (settings.threads > 1U) offer(kThreads, {to_string(*settings.threads / 2)});
  if (workload.kind == Kind::job) {
    offer("mapreduce.reduce.shuffle.parallelcopies", {"2", "10"});
    offer("mapreduce.reduce.shuffle.merge.percent", {"0.9"});
    offer("mapreduce.reduce.shuffle.input.buffer.percent", {"0.9"});
    offer("mapreduce.reduce.merge.inmem.threshold", {"0"});
  }
  return choices;
}

// Empty if the point is worth a run.
std::string reason_to_skip(const Workload& workload, const Profile& profile, const Forecast& given,
                           const Choice& choice) {
  try {
    const Forecast other = forecast(workload.at({choice}), profile);
    if (static_cast<double>(other.moved_bytes()) >
        kHopelessBytes * static_cast<double>(given.moved_bytes())) {
      return "it would move " + format_bytes(other.moved_bytes() - given.moved_bytes()) + " more";
    }
    const bool is_idle =
        workload.kind == Kind::sort && other.moved_bytes() + given.moved_bytes() == 0;
    return is_idle && choice.first != kThreads && choice.first != "spillway.io"
               ? "nothing is spilled"
               : "";
  } catch (const Error& error) {
    return choice.first == "io.sort.mb" ? "it does not fit in the memory"
                                        : error.message(kOptionNames);
  }
}

// The changes that gained, the fastest first. Two that each fit in the memory need not fit
// together, so each joins only if the forecast still accepts the whole.
Point combine(const Workload& workload, const Profile& profile, std::span<Trial* const> gains) {
  std::map<std::string, std::string> combined;
  for (const Trial* const trial : gains) {
    std::map<std::string, std::string> wider = combined;
    wider.insert(trial->point.begin(), trial->point.end());
    try {
      forecast(workload.at({wider.begin(), wider.end()}), profile);
    } catch (const Error&) {
      continue;
    }
    combined = std::move(wider);
  }
  return {combined.begin(), combined.end()};
}

}  // namespace

void Experiment::search(const SearchLimits& limits) {
  const Stopwatch watch;
  const std::size_t cores = Machine().cores();
  const std::size_t tasks =
      workload_.kind != Kind::job
          ? 1
          : slots_of_node(workload_.conf, mapreduce::TaskKind::map, cores) +
                slots_of_node(workload_.conf, mapreduce::TaskKind::reduce, cores);
  const std::uint64_t task_mib = limits.memory_bytes / tasks / kMiB;
  if (limits.memory_bytes != 0 && task_mib * kMiB < kLeastMemoryBytes) {
    throw Error(ErrorCode::invalid_argument, "--max-memory must be at least " +
                                                 in_mebibytes(tasks * kLeastMemoryBytes) +
                                                 " for this work");
  }
  const Point capped =
      limits.memory_bytes == 0 ? Point() : Point{{std::string(kMemory), to_string(task_mib)}};
  const Workload workload = workload_.at(capped);
  const Profile profile =
      unless_interrupted(limits.interrupt, [workload] { return measure_profile(workload); });
  const Forecast expected = forecast(workload, profile);

  Trial& given = results_.trials.emplace_back(Trial{capped});
  warm_up();
  const Stopwatch first;
  measure(given);
  if (!given.is_measured()) return;
  const double each_seconds = first.seconds();
  const auto runs_left = [&] { return (limits.seconds - watch.seconds()) / each_seconds; };

  std::vector<Trial*> finalists;
  const std::uint64_t room_mib = expected.first.settings.memory_bytes.value_or(0) / kMiB;
  // A buffer that is set by hand would otherwise grow the budget.
  Point pinned = capped;
  if (pinned.empty() && workload.kind == Kind::sort)
    pinned = {{std::string(kMemory), to_string(room_mib)}};
  const std::vector<Choice> choices = candidates(workload, expected, room_mib);
  const double kept_runs = std::clamp(runs_left() / 2, 0.0, 3.0 * repeats_);  // For the rounds.
  const double ample_seconds =
      watch.seconds() +
      each_seconds * static_cast<double>(choices.size() + (kMostFinalists + 1) * repeats_);
  for (const Choice& choice : choices) {
    Trial& trial =
        results_.trials.emplace_back(Trial{choice.first == "io.sort.mb" ? pinned : capped});
    trial.skipped = reason_to_skip(workload_.at(trial.point), profile, expected, choice);
    trial.point.push_back(choice);
    if (trial.skipped.empty() && runs_left() < 1 + kept_runs) {
      trial.skipped =
          "out of time; a whole search needs about --time " + to_string(whole(ample_seconds) + 1);
    }
    if (!trial.skipped.empty()) continue;
    measure(trial);
    if (trial.is_measured()) finalists.push_back(&trial);
  }

  std::sort(finalists.begin(), finalists.end(),
            [](auto a, auto b) { return a->median() < b->median(); });
  const auto gains_end = std::ranges::partition_point(finalists, [&](const Trial* trial) {
    return trial->median() < kPromisingSeconds * given.median();
  });
  const Point combined = combine(workload_, profile, {finalists.begin(), gains_end});
  // A few points with many runs can show a difference where many points with few runs cannot.
  const auto affordable = static_cast<std::size_t>(std::max(runs_left() / repeats_ - 1, 1.0));
  if (affordable > 1 && !finalists.empty() && combined.size() > finalists[0]->point.size()) {
    finalists.insert(finalists.begin() + 1, &results_.trials.emplace_back(Trial{combined}));
  }
  finalists.resize(std::min({finalists.size(), kMostFinalists, affordable}));
  finalists.push_back(&given);
  double round_seconds = 0;  // The checks of the outputs are as long for every point.
  for (const Trial* const trial : finalists) {
    round_seconds +=
        each_seconds - given.median() + (trial->is_measured() ? trial->median() : given.median());
  }
  if (finalists.size() == 1 || watch.seconds() + round_seconds > limits.seconds) return;

  for (Trial* const trial : finalists) trial->seconds.clear();
  const Stopwatch finals;
  for (std::size_t rounds = 1; rounds <= kMostRounds; ++rounds) {
    run_round(finalists);
    if (watch.seconds() + finals.seconds() / static_cast<double>(rounds) > limits.seconds) return;
  }
}

}  // namespace spillway::tune
