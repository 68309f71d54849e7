#pragma once

#include <string>

#include <spillway/job.h>

namespace spillway::cli {

// The contents of a --stats file. docs/statistics.md describes them.
std::string stats_json(const Stats& stats, double seconds);
std::string stats_json(const mapreduce::TaskStats& stats, double seconds);
std::string stats_json(const mapreduce::JobResult& result, double seconds);
// The same for a prediction, in which times are null.
std::string forecast_json(const Stats& stats, const std::optional<mapreduce::ShuffleStats>& shuffle,
                          const std::vector<std::string>& advice);

}  // namespace spillway::cli
