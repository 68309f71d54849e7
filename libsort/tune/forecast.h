// Predicts spills and merges by playing a profile through the ring's accounts, the merge planner
// and the shuffle's rules, with no records.
#pragma once

#include <spillway/task.h>

#include <cmath>

#include "libsort/tune/profile.h"

namespace spillway::tune {

// What time is reckoned from. Bytes are as stored.
struct MergeWork {
  double records = 0;
  double held_records = 0;  // Of those, the ones that are still in the buffer.
  double read_bytes = 0;
  double written_bytes = 0;
  std::size_t runs = 0;
  unsigned threads = 1;
  std::size_t blocks_in_memory = 0;  // The most that it reads ahead.
};
struct EngineWork {
  Plan plan;
  std::size_t spills = 0;
  double spilled_records = 0;  // As they leave the ring.
  double spilled_bytes = 0;
  double block_bytes = 0;  // What one comes to, on average.
  std::vector<MergeWork> passes;
  MergeWork last_merge;
};

struct Forecast {
  Stats stats;  // Of a job, those of all tasks together, as its own statistics have them.
  std::size_t passes = 0;  // How many times the most merged record is merged from disk.

  // Of the sort, or of the first map.
  Stats first;
  EngineWork work;
  std::size_t files = 0;  // Of a merge of sorted files. They are numbered as spills would be.
  // Of a second sort, into the order of the result.
  std::optional<Stats> second;
  EngineWork second_work;
  // Of a job.
  std::size_t maps = 0;
  std::size_t reduces = 0;
  double first_map_share = 1;                      // Of the input.
  double reduced_records = 0;                      // By all.
  std::optional<mapreduce::ShuffleStats> shuffle;  // Of each reduce, if all get as much.
  Stats reduce;                                    // Likewise.

  // To and from temporary files and map outputs.
  [[nodiscard]] std::uint64_t moved_bytes() const;
};

// Throws what the real thing would for settings that cannot be met.
Forecast forecast(const Workload& workload, const Profile& profile);

// A sort's or a map's engine, given a share of the profile's input.
struct EngineForecast {
  Stats stats;
  std::size_t passes = 0;
  double output_records = 0;
  EngineWork work;
};
// What such an engine is asked, besides its plan.
struct EngineTask {
  double share = 1;
  std::size_t consumer_bytes = 0;
  std::uint64_t limit = UINT64_MAX;
  std::optional<std::size_t>
      merge_bytes;  // In place of the plan's budget, for all after the input.
  std::vector<DiskModel> disks;
};

// As the store would measure the disks. Nothing unless the plan reads ahead from them.
std::optional<DevicePace> forecast_pace(const Plan& plan, std::span<const DiskModel> disks);

// The load of a run of that many of the profile's records.
MergeLoad forecast_run_load(const Plan& plan, const Profile& profile, double records);

EngineForecast forecast_engine(const Plan& plan, const Profile& profile, const EngineTask& task);

// A merge of sorted files, of which each has such a share of the profile's input.
EngineForecast forecast_merge(const Plan& plan, const Profile& profile,
                              const std::vector<double>& shares, const MergePlan& passes,
                              const EngineTask& task);

// One reduce, which gets so many records from each map.
struct ReduceForecast {
  Stats stats;
  mapreduce::ShuffleStats shuffle;
};
ReduceForecast forecast_reduce(const mapreduce::JobConf& conf, const Profile& profile,
                               const std::vector<double>& records_by_map);

inline std::uint64_t whole(double amount) { return static_cast<std::uint64_t>(std::round(amount)); }

}  // namespace spillway::tune
