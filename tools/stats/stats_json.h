#pragma once

#include <string>

#include <spillway/job.h>

#include "libsort/tune/prediction.h"

namespace spillway::cli {

// What a --stats file is about.
struct RunSubject {
  std::vector<std::string> command;
  std::size_t input_count = 0;
  // The first inputs, with their sizes before the run where they had any.
  std::vector<std::pair<std::string, std::optional<std::uint64_t>>> inputs;
};

// The contents of a --stats file. docs/statistics.md describes them.
std::string stats_json(const RunSubject& subject, const Stats& stats, double seconds);
std::string stats_json(const RunSubject& subject, const mapreduce::TaskStats& stats,
                       double seconds);
std::string stats_json(const RunSubject& subject, const mapreduce::JobResult& result,
                       double seconds);
// The same for a prediction.
std::string forecast_json(const RunSubject& subject, const tune::Prediction& prediction,
                          const std::vector<std::string>& advice);

}  // namespace spillway::cli
