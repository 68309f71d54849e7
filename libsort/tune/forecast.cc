#include "libsort/tune/forecast.h"

#include <numeric>

#include "libsort/base/machine.h"
#include "libsort/formats/hadoop/map_output_file.h"
#include "libsort/mapreduce/job/input_files.h"
#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/mapreduce/job/planning.h"
#include "libsort/mapreduce/task/map_sort.h"
#include "libsort/mapreduce/task/user_code.h"
#include "libsort/query/file_sort.h"

namespace spillway::tune {
namespace {

using namespace mapreduce;

void add(Stats& total, const Stats& task) {
  for (const auto& [name, value] : task.counters) total.counters[name] += value;
  total.spills.insert(total.spills.end(), task.spills.begin(), task.spills.end());
  total.merges.insert(total.merges.end(), task.merges.begin(), task.merges.end());
  total.peak_temp_bytes = std::max(total.peak_temp_bytes, task.peak_temp_bytes);
}

// The engine itself says which files it would merge in which pass.
EngineForecast forecast_files(const SortRequest& request, const Profile& profile) {
  require(profile.sampled_bytes > 0 || !profile.is_hypothetical,
          "-m needs the files that are to be merged");
  std::vector<InputFile> files = survey(request.inputs, request.records);
  double total_bytes = 0;
  for (const InputFile& file : files) total_bytes += static_cast<double>(*file.size_bytes);
  std::vector<double> shares;
  for (InputFile& file : files) {
    shares.push_back(static_cast<double>(*file.size_bytes) / std::max(total_bytes, 1.0));
    if (profile.is_hypothetical)
      file.size_bytes = whole(shares.back() * static_cast<double>(profile.input_bytes));
  }
  const Plan plan = plan_sort(request, files);
  return forecast_merge(plan, profile, shares, FileSort(request, files, plan).plan_passes());
}

EngineForecast forecast_buffer(const SortRequest& request, const Profile& profile) {
  const std::vector<InputFile> files =
      profile.is_hypothetical ? std::vector<InputFile>{{.size_bytes = profile.input_bytes}}
                              : survey(request.inputs, request.records);
  const Plan plan = plan_sort(request, files);
  return forecast_engine(plan, profile, 1, output_thread_bytes(plan, request.output_codec),
                         first_limit(request.records));
}

Forecast forecast_sort(const SortRequest& request, const Profile& profile) {
  const EngineForecast engine =
      request.merges() ? forecast_files(request, profile) : forecast_buffer(request, profile);
  Forecast result{.stats = engine.stats,
                  .passes = engine.passes,
                  .first = engine.stats,
                  .files = request.merges() ? request.inputs.size() : 0};
  const double records = std::min(profile.yield(profile.ring_records),
                                  static_cast<double>(first_limit(request.records)));
  result.stats.counters["REDUCE_OUTPUT_RECORDS"] = whole(records);
  const double terminator_bytes = request.records.record_bytes == 0 ? 1 : 0;
  result.stats.counters["BYTES_WRITTEN"] =
      whole(records * (profile.spilled_bytes + terminator_bytes));
  return result;
}

// As in a task's own statistics, its input and its output count among the files.
EngineForecast forecast_map(const JobConf& conf, const Profile& profile, double share) {
  const std::uint64_t input_bytes = whole(share * static_cast<double>(profile.input_bytes));
  const Plan plan = plan_map_task(conf, input_bytes);
  EngineForecast map =
      forecast_engine(plan, profile, share, MapOutputFile::memory_bytes(plan.settings));
  const auto spills = std::ssize(map.stats.spills);
  if (spills == 0 || spills >= conf.get_int("mapreduce.map.combine.minspills")) {
    map.output_records = profile.yield(share * profile.ring_records);
  }
  constexpr double kLengthBytes = 3;
  const double plain_bytes =
      map.output_records * (profile.spilled_bytes - profile.layout_bytes + kLengthBytes);
  auto& counters = map.stats.counters;
  counters["MAP_OUTPUT_MATERIALIZED_BYTES"] =
      whole(plan.store.codec_id != 0 ? profile.stored_bytes(map.output_records) : plain_bytes);
  counters["FILE_BYTES_WRITTEN"] += counters["MAP_OUTPUT_MATERIALIZED_BYTES"];
  counters["FILE_BYTES_READ"] += input_bytes;
  counters["SPILLED_RECORDS"] += whole(map.output_records);
  return map;
}

// Each map's share of the input.
std::vector<double> split_shares(const JobConf& conf, const Profile& profile, std::size_t slots) {
  std::vector<Split> splits;
  if (profile.is_hypothetical || profile.sampled_bytes == 0) {
    cut_into_splits({.length = profile.input_bytes}, split_size(conf, profile.input_bytes, slots),
                    splits);
  } else {
    const TaskOptions options;
    Reporter reporter(conf, options);
    TaskScope scope(conf, reporter, options);
    splits = cut_files(scope, list_input_files(conf).files, slots);
  }
  double total = 0;
  for (const Split& split : splits) total += static_cast<double>(split.length);
  std::vector<double> shares;
  shares.reserve(splits.size());
  for (const Split& split : splits)
    shares.push_back(static_cast<double>(split.length) / std::max(total, 1.0));
  return shares;
}

// On nodes that are like this machine.
Forecast forecast_job(const JobConf& conf, const Profile& profile) {
  const Machine machine;
  const NodeResources node =
      with_stated_memory(conf, {machine.cores(), machine.total_memory_bytes()});
  const std::vector<double> shares =
      split_shares(conf, profile, slots_of_node(conf, TaskKind::map, node.cores));
  const auto reduces = static_cast<std::size_t>(conf.get_int("mapreduce.job.reduces"));
  Forecast result{.maps = shares.size(), .reduces = reduces};
  const auto conf_of = [&](TaskKind kind, std::size_t tasks) {
    JobConf task = conf;
    for (const auto& [key, value] : share_of_node(conf, kind, node, tasks))
      impose(task, key, value);
    return task;
  };

  const JobConf map_conf = conf_of(TaskKind::map, result.maps);
  std::map<double, EngineForecast> by_share;
  std::vector<double> records_by_map;
  for (const double share : shares) {
    if (!by_share.contains(share)) by_share[share] = forecast_map(map_conf, profile, share);
    const EngineForecast& map = by_share[share];
    if (records_by_map.empty()) result.first = map.stats;
    add(result.stats, map.stats);
    result.passes = std::max(result.passes, map.passes);
    records_by_map.push_back(map.output_records / static_cast<double>(result.reduces));
  }
  result.stats.settings = result.first.settings;

  const ReduceForecast reduce =
      forecast_reduce(conf_of(TaskKind::reduce, result.reduces), profile, records_by_map);
  for (std::size_t i = 0; i < result.reduces; ++i) add(result.stats, reduce.stats);
  result.stats.counters["FILE_BYTES_READ"] +=
      result.stats.counters["MAP_OUTPUT_MATERIALIZED_BYTES"];
  if (component_name(conf, kReducerKey).empty()) {  // What another reducer writes cannot be known.
    const double records = std::accumulate(records_by_map.begin(), records_by_map.end(), 0.0) *
                           static_cast<double>(result.reduces);
    result.stats.counters["FILE_BYTES_WRITTEN"] += result.stats.counters["BYTES_WRITTEN"] =
        whole(records * (profile.spilled_bytes - profile.layout_bytes + 1));
  }
  result.shuffle = reduce.shuffle;
  return result;
}

}  // namespace

std::uint64_t Forecast::moved_bytes() const {
  return stats.counters.at("FILE_BYTES_READ") + stats.counters.at("FILE_BYTES_WRITTEN");
}

Forecast forecast(const Workload& workload, const Profile& profile) {
  if (workload.kind != Kind::sort && workload.conf.get_int("mapreduce.job.reduces") == 0) {
    throw Error(ErrorCode::invalid_argument,
                "plan follows records through the buffer, and with no reducers none goes there");
  }
  Forecast result;
  if (workload.kind == Kind::map) {
    const EngineForecast map = forecast_map(workload.conf, profile, 1);
    result = {.stats = map.stats, .passes = map.passes, .first = map.stats};
  } else {
    result = workload.kind == Kind::sort ? forecast_sort(workload.sort, profile)
                                         : forecast_job(workload.conf, profile);
  }
  result.stats.counters.insert({{"MAP_INPUT_RECORDS", whole(profile.input_records)},
                                {"BYTES_READ", profile.input_bytes},
                                {"SPILLED_RECORDS", 0},
                                {"FILE_BYTES_READ", 0},
                                {"FILE_BYTES_WRITTEN", 0}});
  return result;
}

}  // namespace spillway::tune
