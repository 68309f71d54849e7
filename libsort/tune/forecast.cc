#include "libsort/tune/forecast.h"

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
EngineForecast forecast_files(const SortRequest& request, const Profile& profile,
                              const EngineTask& task) {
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
  return forecast_merge(plan, profile, shares, FileSort(request, files, plan).plan_passes(), task);
}

// As ArrowSorter plans for its share.
Plan plan_share(const SortRequest& request, const Profile::SorterShare& share) {
  const Machine machine = request.machine.value_or(Machine());
  Settings settings = request.settings;
  settings.memory_bytes =
      whole(share.memory *
            static_cast<double>(settings.memory_bytes.value_or(machine.free_memory_bytes() / 4)));
  settings.threads = std::min(settings.threads.value_or(machine.cores()), share.most_threads);
  return make_plan(settings, {.limit = first_limit(request.records),
                              .adders = 1,
                              .readers = 1,
                              .machine = request.machine});
}

EngineForecast forecast_buffer(const SortRequest& request, const Profile& profile,
                               EngineTask task) {
  const Plan plan =
      profile.sorter_share
          ? plan_share(request, *profile.sorter_share)
          : plan_sort(request, profile.is_hypothetical
                                   ? std::vector<InputFile>{{.size_bytes = profile.input_bytes}}
                                   : survey(request));
  task.consumer_bytes = output_thread_bytes(plan, request.output_codec);
  task.limit = first_limit(request.records);
  if (sorts_twice(request.records)) task.merge_bytes = SecondSort::first_merge_bytes(plan);
  return forecast_engine(plan, profile, task);
}

// Its records are the result's with a number before them, and neighbours share next to nothing.
EngineForecast forecast_second_sort(const SortRequest& request, const Profile& first,
                                    const EngineWork& work, EngineTask task) {
  const double records = first.yield(first.ring_records);
  const double text_bytes =
      std::min(first.spilled_bytes,
               static_cast<double>(first.input_bytes) / std::max(first.input_records, 1.0) - 1);
  const double bytes = text_bytes + sizeof(std::uint64_t);
  const bool is_compressed = work.plan.store.codec_id != 0;
  const Profile profile{
      .input_records = records,
      .ring_records = records,
      .record_bytes = bytes,
      .held_bytes = bytes,
      .spilled_bytes = bytes,
      .densities = {{records, bytes,
                     is_compressed && !first.densities.empty() ? first.densities[0].stored_bytes
                                                               : bytes - 4}},
      .is_total = false,
      .chosen = first.chosen};
  task.consumer_bytes = output_thread_bytes(work.plan, request.output_codec);
  task.limit = request.records.limits_groups() ? UINT64_MAX : request.records.result.limit;
  const double held_bytes = work.last_merge.held_records *
                            (first.held_bytes + sizeof(Entry) + first.words * sizeof(Word));
  const std::size_t merging_bytes = whole(held_bytes) + work.plan.beside_merge_bytes() +
                                    work.last_merge.blocks_in_memory * work.plan.store.block_bytes +
                                    work.plan.threads * 4 * kMiB;
  Plan plan = work.plan;
  const RingPlan ring = plan_second_ring(
      plan, std::min(merging_bytes, SecondSort::first_merge_bytes(plan)), task.limit);
  plan.collector = ring.collector;
  plan.top_bytes = ring.top_bytes;
  return forecast_engine(plan, profile, task);
}

Forecast forecast_sort(const Workload& workload, const Profile& profile) {
  SortRequest request = workload.sort;
  request.machine = workload.machine;
  const EngineTask task{.disks = workload.disks};
  const bool merges = request.merges() && !workload.is_parquet;
  const EngineForecast engine =
      merges ? forecast_files(request, profile, task) : forecast_buffer(request, profile, task);
  Forecast result{.stats = engine.stats,
                  .passes = engine.passes,
                  .first = engine.stats,
                  .work = engine.work,
                  .files = merges ? request.inputs.size() : 0};
  if (sorts_twice(request.records)) {
    EngineForecast second = forecast_second_sort(request, profile, engine.work, task);
    add(result.stats, second.stats);
    result.second = std::move(second.stats);
    result.second_work = std::move(second.work);
  }
  const double records = std::min(profile.yield(profile.ring_records),
                                  static_cast<double>(first_limit(request.records)));
  result.stats.counters["REDUCE_OUTPUT_RECORDS"] = whole(records);
  const double terminator_bytes = request.records.record_bytes == 0 ? 1 : 0;
  result.stats.counters["BYTES_WRITTEN"] =
      whole(records * (profile.spilled_bytes + terminator_bytes));
  return result;
}

// As in a task's own statistics, its input and its output count among the files.
EngineForecast forecast_map(const Workload& workload, const JobConf& conf, const Profile& profile,
                            double share) {
  const std::uint64_t input_bytes = whole(share * static_cast<double>(profile.input_bytes));
  const Plan plan = plan_map_task(conf, input_bytes, workload.machine);
  EngineForecast map =
      forecast_engine(plan, profile,
                      {.share = share,
                       .consumer_bytes = MapOutputFile::memory_bytes(plan.settings),
                       .disks = workload.disks});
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

Forecast forecast_job(const Workload& workload, const Profile& profile) {
  const JobConf& conf = workload.conf;
  const Machine machine = workload.machine.value_or(Machine());
  const NodeResources node =
      with_stated_memory(conf, {machine.cores(), machine.total_memory_bytes()});
  const std::vector<double> shares =
      split_shares(conf, profile, workload.nodes * slots_of_node(conf, TaskKind::map, node.cores));
  const std::size_t reduces =
      reduce_count(conf, profile.input_bytes,
                   workload.nodes * slots_of_node(conf, TaskKind::reduce, node.cores));
  Forecast result{.maps = shares.size(), .reduces = reduces};
  const auto conf_of = [&](TaskKind kind, std::size_t tasks) {
    JobConf task = conf;
    for (const auto& [key, value] :
         share_of_node(conf, kind, node, (tasks + workload.nodes - 1) / workload.nodes))
      impose(task, key, value);
    return task;
  };

  const JobConf map_conf = conf_of(TaskKind::map, result.maps);
  std::map<double, EngineForecast> by_share;
  std::vector<double> records_by_map;
  for (const double share : shares) {
    if (!by_share.contains(share))
      by_share[share] = forecast_map(workload, map_conf, profile, share);
    const EngineForecast& map = by_share[share];
    if (records_by_map.empty()) {
      result.first = map.stats;
      result.work = map.work;
      result.first_map_share = share;
    }
    result.reduced_records += map.output_records;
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
  // What another reducer writes cannot be known.
  if (const std::string reducer = component_name(conf, kReducerKey);
      reducer.empty() || reducer == "builtin:identity") {
    result.stats.counters["FILE_BYTES_WRITTEN"] += result.stats.counters["BYTES_WRITTEN"] =
        whole(result.reduced_records * (profile.spilled_bytes - profile.layout_bytes + 1));
  }
  result.shuffle = reduce.shuffle;
  result.reduce = reduce.stats;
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
    const EngineForecast map = forecast_map(workload, workload.conf, profile, 1);
    result = {.stats = map.stats, .passes = map.passes, .first = map.stats, .work = map.work};
  } else {
    result = workload.kind == Kind::sort ? forecast_sort(workload, profile)
                                         : forecast_job(workload, profile);
  }
  result.stats.counters.insert({{"MAP_INPUT_RECORDS", whole(profile.input_records)},
                                {"BYTES_READ", profile.input_bytes},
                                {"SPILLED_RECORDS", 0},
                                {"FILE_BYTES_READ", 0},
                                {"FILE_BYTES_WRITTEN", 0}});
  return result;
}

}  // namespace spillway::tune
