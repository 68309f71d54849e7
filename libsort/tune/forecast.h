// Predicts spills and merges by playing a profile through the ring's accounts, the merge planner
// and the shuffle's rules, with no records.
#pragma once

#include <spillway/task.h>

#include <cmath>

#include "libsort/tune/profile.h"

namespace spillway::tune {

struct Forecast {
  Stats stats;  // Of a job, those of all tasks together, as its own statistics have them.
  std::size_t passes = 0;  // How many times the most merged record is merged from disk.

  // Of the sort, or of the first map.
  Stats first;
  std::size_t files = 0;  // Of a merge of sorted files. They are numbered as spills would be.
  // Of a job.
  std::size_t maps = 0;
  std::size_t reduces = 0;
  std::optional<mapreduce::ShuffleStats> shuffle;  // Of each reduce, if all get as much.

  // To and from temporary files and map outputs.
  [[nodiscard]] std::uint64_t moved_bytes() const;
};

// Throws what the real thing would for settings that cannot be met.
Forecast forecast(const Workload& workload, const Profile& profile);

// A sort's or a map's engine, given that share of the profile's input.
struct EngineForecast {
  Stats stats;
  std::size_t passes = 0;
  double output_records = 0;
};
// The load of a run of that many of the profile's records.
MergeLoad forecast_run_load(const Plan& plan, const Profile& profile, double records);

EngineForecast forecast_engine(const Plan& plan, const Profile& profile, double share,
                               std::size_t consumer_bytes, std::uint64_t limit = UINT64_MAX);

// A merge of sorted files, of which each has such a share of the profile's input.
EngineForecast forecast_merge(const Plan& plan, const Profile& profile,
                              const std::vector<double>& shares, const MergePlan& passes);

// One reduce, which gets so many records from each map.
struct ReduceForecast {
  Stats stats;
  mapreduce::ShuffleStats shuffle;
};
ReduceForecast forecast_reduce(const mapreduce::JobConf& conf, const Profile& profile,
                               const std::vector<double>& records_by_map);

inline std::uint64_t whole(double amount) { return static_cast<std::uint64_t>(std::round(amount)); }

}  // namespace spillway::tune
