#include "libsort/tune/costs.h"

#include <sys/resource.h>

#include <numeric>

#include "libsort/io/temp_directories.h"
#include "libsort/mapreduce/job/input_files.h"
#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/mapreduce/task/map_sort.h"
#include "libsort/mapreduce/task/partitioners.h"
#include "libsort/mapreduce/task/user_code.h"
#include "libsort/query/compile.h"
#include "libsort/tune/runner.h"
#include "libsort/tune/sampled_work.h"

namespace spillway::tune {
namespace {

using namespace mapreduce;

// In the order that they came. A sort that is followed by another has two of some.
std::vector<double> phase_costs(const Stats& stats, std::initializer_list<std::string_view> names) {
  std::vector<double> seconds;
  for (const PhaseStats& phase : stats.phases) {
    if (std::ranges::count(names, phase.name) > 0) seconds.push_back(phase.cpu_seconds);
  }
  return seconds;
}

double cost_of(const Stats& stats, std::initializer_list<std::string_view> names) {
  const std::vector<double> seconds = phase_costs(stats, names);
  return std::accumulate(seconds.begin(), seconds.end(), 0.0);
}

double per(double seconds, double records) {
  return std::max(seconds, 0.0) / std::max(records, 1.0);
}

// Each phase at its fastest, since noise only ever adds. A `share` that is most of the work runs
// once.
Stats best_run(double share, const std::function<Stats()>& run) {
  constexpr double kAmpleSeconds = 0.6;
  const Stopwatch watch;
  Stats best = run();
  for (int tries = 1; tries < 3 && share < 0.4 && watch.seconds() < kAmpleSeconds; ++tries) {
    const Stats next = run();
    if (next.phases.size() != best.phases.size()) continue;
    if (next.phases[0].cpu_seconds < best.phases[0].cpu_seconds) best.spills = next.spills;
    for (std::size_t i = 0; i < best.phases.size(); ++i)
      best.phases[i].cpu_seconds = std::min(best.phases[i].cpu_seconds, next.phases[i].cpu_seconds);
  }
  return best;
}

// A few spills stand for any number, and a narrow merge forces a pass.
void shrink_to_sample(Settings& settings, const Profile& profile, const EngineWork& work,
                      double ring_records) {
  const double record_bytes =
      profile.held_bytes + (profile.is_packed() ? 0 : sizeof(Entry) + profile.words * sizeof(Word));
  const double fillings = std::min(
      profile.ring_records * static_cast<double>(work.spills) / std::max(work.spilled_records, 1.0),
      5.5);
  settings.threads = 1;
  settings.temp_directories.clear();
  settings.emulated_disks.clear();
  settings.direct_spills = settings.may_bypass_cache = false;
  settings.may_compress_spills = settings.compress_spills;
  settings.record_percent.reset();
  settings.spill_percent = 1;
  settings.spill_block_bytes = std::min(work.plan.store.block_bytes, 256 * kKiB);
  settings.merge_factor = work.passes.empty() ? std::nullopt : std::optional<std::size_t>(3);
  settings.memory_bytes = 512 * kMiB;
  settings.buffer_bytes.reset();
  if (work.spills > 0)
    settings.buffer_bytes = std::clamp<std::size_t>(
        whole(ring_records * record_bytes / std::max(fillings, 1.2)), kMiB, 128 * kMiB);
}

// Samples of the sides of a join have few keys in common, so it prints fewer rows than its share.
double unprinted_seconds(const SampleRun& run, const Profile& profile) {
  constexpr double kSecondsPerRow = 40e-9;
  constexpr double kSecondsPerByte = 0.4e-9;
  const auto printed = static_cast<double>(run.stats.counters.at("REDUCE_OUTPUT_RECORDS"));
  const double row_bytes =
      per(static_cast<double>(run.stats.counters.at("BYTES_WRITTEN")), printed);
  const double expected = std::min(printed / run.share, std::max(printed, run.ring_records));
  return (expected - printed) * (kSecondsPerRow + kSecondsPerByte * row_bytes) *
         profile.ring_records / std::max(run.ring_records, 1.0);
}

Costs measure_sort_costs(const SortRequest& whole_request, const Profile& profile,
                         const Forecast& forecast, const WorkDirectory& directory) {
  // What a run costs once, such as its first pages, should count for little beside the whole.
  const SampledSort sample(
      whole_request, 0,
      std::clamp<std::uint64_t>(profile.input_bytes / 4, kSampleBytes,
                                (profile.combines_in_merges ? 4 : 3) * kSampleBytes));
  SortRequest request = sample.request;
  const double share = static_cast<double>(sample.bytes) / static_cast<double>(profile.input_bytes);
  const double ring_records = profile.sampled_ring_records * static_cast<double>(sample.bytes) /
                              static_cast<double>(profile.sampled_bytes);
  shrink_to_sample(request.settings, profile, forecast.work, ring_records);
  std::uint64_t& limit = request.records.result.limit;
  if (limit != UINT64_MAX && !request.records.limits_groups() && forecast.work.spills > 0)
    limit = whole(static_cast<double>(limit) * share) + 1;
  request.output = {.path = directory / "output"};
  request.hooks.warn = nullptr;
  request.on_note = nullptr;
  const SampleRun run{best_run(share,
                               [&] {
                                 std::filesystem::remove(*request.output.path);
                                 return sort_request(request);
                               }),
                      share, ring_records};
  Costs costs = costs_of(run, profile);
  if (request.records.result.join) {
    const double more = per(unprinted_seconds(run, profile), profile.ring_records);
    costs.last_merge += more;
    costs.held_merge += more;
  }

  const double decoding = sample.decoding_seconds * static_cast<double>(profile.input_bytes) /
                          static_cast<double>(sample.total_bytes + 1);
  if (request.merges()) {
    costs.last_merge += per(decoding, profile.input_records);
    return costs;
  }
  costs.collect += decoding;
  const std::vector<InputFile> files = survey(whole_request);
  const auto is_serial = [](const InputFile& file) {
    return file.codec && !file.codec->splittable;
  };
  if (const auto serial = std::ranges::count_if(files, is_serial))
    costs.serial_collect = decoding / (profile.is_total ? static_cast<double>(serial) : 1);
  return costs;
}

double children_cpu_seconds() {
  rusage usage{};
  if (getrusage(RUSAGE_CHILDREN, &usage) != 0)
    throw system_failure("cannot time the mapper", errno);
  const auto seconds = [](const timeval& time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

// A task on one thread, with one partition, whose files are on this machine.
JobConf conf_for_sample(JobConf conf, const Profile& profile, const EngineWork& work,
                        double ring_records) {
  Settings settings = work.plan.settings;
  shrink_to_sample(settings, profile, work, ring_records);
  std::map<std::string, std::string> keys = {
      {"spillway.task.threads", "1"},
      {"mapreduce.cluster.local.dir", default_temp_directory()},
      {"spillway.emulate.disk", "none"},
      {"spillway.spill.direct", "false"},
      {"io.sort.record.percent", "auto"},
      {"mapreduce.map.sort.spill.percent", "1"},
      {"mapreduce.map.memory.mb", "1024"},
      {"mapreduce.reduce.memory.mb", "1024"},
      {"mapreduce.job.reduces", "1"},
      {std::string(kPartitionerKey), "hash"},
      {"mapreduce.reduce.input.buffer.percent", "1"},
      {"spillway.timeline", "true"},
      {"mapreduce.task.io.sort.factor", std::to_string(settings.merge_factor.value_or(100))},
      {"spillway.map.repeats.mb",
       std::to_string(repeat_table_bytes(conf, profile.input_bytes) / kMiB)},
      {"mapreduce.task.io.sort.mb",
       std::to_string(settings.buffer_bytes.value_or(512 * kMiB) / kMiB)}};
  // The user's reducer may do anything with its records, so it is not run.
  if (!component_name(conf, kReducerKey).starts_with("builtin:")) {
    keys.insert({{std::string(kReducerKey), "builtin:identity"},
                 {"mapreduce.job.outputformat.class", "text"}});
  }
  replace_settings(conf, keys);
  return conf;
}

Costs measure_task_costs(const Workload& workload, const Profile& profile, const Forecast& forecast,
                         const Split& split, std::uint64_t bytes, const WorkDirectory& directory) {
  const double share = static_cast<double>(bytes) / static_cast<double>(profile.input_bytes);
  SampleRun run{.share = share, .ring_records = profile.ring_records * share};
  JobConf conf = conf_for_sample(workload.conf, profile, forecast.work, run.ring_records);
  double command_seconds = 0;
  double output_records = 0;
  run.stats = best_run(share, [&] {
    const double before = children_cpu_seconds();
    TaskStats task = MapTask(conf).run(split, directory / "map");
    command_seconds = children_cpu_seconds() - before;
    conf = task.conf;  // It knows the types of the output.
    return task.sort;
  });
  Costs costs = costs_of(run, profile);
  // The mapper runs on one thread, and a command beside it.
  double shared_seconds = 0;
  for (const StageStats& stage : run.stats.stages)
    shared_seconds += stage.name == "sorting" || stage.name == "keys" ? stage.cpu_seconds : 0;
  costs.serial_collect = std::max(costs.collect - shared_seconds / share, command_seconds / share);
  costs.collect += command_seconds / share;
  if (workload.kind != Kind::job) return costs;
  const Stats reduce = best_run(share, [&] {
    TaskStats task = ReduceTask(conf).run(0, {directory / "map"}, directory / "part");
    output_records =
        static_cast<double>(task.counters[std::string(kTaskCounters)]["REDUCE_INPUT_RECORDS"]);
    return task.sort;
  });
  costs.reduce = per(cost_of(reduce, {"shuffle", "merge", "reduce"}), output_records);
  return costs;
}

Costs measure_task_costs(const Workload& workload, const Profile& profile, const Forecast& forecast,
                         const WorkDirectory& directory) {
  JobConf conf = workload.conf;
  const std::vector<Split> files = list_input_files(conf).files;
  const TaskOptions options;
  Reporter reporter(conf, options);
  TaskScope scope(conf, reporter, options);
  const Split& first =
      *std::ranges::find_if(files, [](const Split& file) { return file.length > 0; });
  const MapSample sample = sample_for_map(scope, files, open_input(scope, first).name);
  const Split& split = *std::ranges::max_element(sample.splits, {}, &Split::length);
  Costs costs = measure_task_costs(workload, profile, forecast, split,
                                   sample.text ? sample.bytes : split.length, directory);
  const double decoding = sample.text ? sample.text->decoding_seconds : 0;
  costs.collect += decoding;
  costs.serial_collect += decoding;
  return costs;
}

// Lines that are longer than these cost as much for each byte.
Costs measure_assumed_costs(const Workload& workload, Profile profile, const Forecast& forecast,
                            const WorkDirectory& directory) {
  const double record_bytes = static_cast<double>(profile.input_bytes) / profile.input_records;
  const double line_bytes = std::clamp(std::round(record_bytes), 2.0, 16384.0);
  const Sample lines = make_random_lines(whole(line_bytes), kSampleBytes);
  profile.input_bytes = whole(profile.input_records * line_bytes);
  profile.held_bytes = line_bytes;
  profile.sampled_bytes = lines.bytes;
  profile.sampled_ring_records = static_cast<double>(lines.bytes) / line_bytes;
  Costs costs;
  if (workload.kind == Kind::sort) {
    FileSortOptions options{.inputs = {lines.path()}};
    options.locale = "C";
    options.settings = workload.sort.settings;
    options.record_size = workload.sort.records.record_bytes != 0 ? whole(line_bytes) : 0;
    costs = measure_sort_costs(compile_request(options), profile, forecast, directory);
    costs.second_merge = costs.last_merge;
  } else {
    costs = measure_task_costs({.kind = workload.kind}, profile, forecast, {lines.path()},
                               lines.bytes, directory);
  }
  costs.scale(std::max(record_bytes / line_bytes, 1.0));
  return costs;
}

}  // namespace

void Costs::scale(double factor) {
  for (double* const cost : {&start, &collect, &serial_collect, &spill, &pass, &last_merge,
                             &held_merge, &second_merge, &reduce})
    *cost *= factor;
}

Costs costs_of(const SampleRun& run, const Profile& profile) {
  const Stats& stats = run.stats;
  double spill_seconds = 0;
  double spilled = 0;
  double merged = 0;
  for (const SpillStats& spill : stats.spills) {
    const auto records = static_cast<double>(spill.records);
    if (spilled >= run.ring_records * 0.99 || spilled + records > run.ring_records * 1.1)
      break;  // A second sort's.
    spill_seconds += spill.seconds;
    spilled += records;
    merged += profile.yield(records);
  }
  const double held = std::max(run.ring_records - spilled, 0.0);
  double passed = 0;
  for (std::size_t i = 0; i + 1 < stats.merges.size(); ++i)
    passed += static_cast<double>(stats.merges[i].bytes) / std::max(profile.spilled_bytes, 1.0);

  // A record that reaches the ring costs about four times one that is dropped on the way.
  const auto effort = [&](double ring_records) { return profile.input_records + 4 * ring_records; };
  Costs costs{.start = cost_of(stats, {"start"})};
  costs.collect = std::max(cost_of(stats, {"collect", "map"}) - spill_seconds, 0.0) / run.share *
                  effort(profile.ring_records) / effort(run.ring_records / run.share);
  costs.spill = per(spill_seconds, spilled);

  // Reading a run costs about what writing it does.
  const std::vector<double> outputs = phase_costs(stats, {"output"});
  const std::vector<double> reordering = phase_costs(stats, {"reorder"});
  const double seconds = reordering.empty() ? cost_of(stats, {"output"}) : reordering[0];
  const double reading = std::min(0.8 * costs.spill, per(seconds, merged + held) / 2);
  costs.held_merge = per(seconds - reading * merged, merged + held);
  costs.last_merge = costs.held_merge + reading;
  costs.pass = passed > 0 ? per(cost_of(stats, {"merge"}), passed) : costs.spill + reading;
  if (!reordering.empty())
    costs.second_merge = per(outputs.back(), profile.yield(run.ring_records));
  return costs;
}

Costs measure_costs(const Workload& workload, const Profile& profile, const Forecast& forecast) {
  if (profile.input_records < 1) return {};
  const WorkDirectory directory(default_temp_directory());
  if (profile.sampled_bytes == 0)
    return measure_assumed_costs(workload, profile, forecast, directory);
  return workload.kind == Kind::sort
             ? measure_sort_costs(workload.sort, profile, forecast, directory)
             : measure_task_costs(workload, profile, forecast, directory);
}

}  // namespace spillway::tune
