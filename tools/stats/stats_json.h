#pragma once

#include <string>

#include <spillway/job.h>

namespace spillway::cli {

// The contents of a --stats file. docs/statistics.md describes them.
std::string stats_json(const Stats& stats, double seconds);
std::string stats_json(const mapreduce::TaskStats& stats, double seconds);
std::string stats_json(const mapreduce::JobResult& result, double seconds);

}  // namespace spillway::cli
