// All that `plan` says of a workload: its spills and merges, and their seconds on some machine.
#pragma once

#include "libsort/tune/machine_description.h"
#include "libsort/tune/runner.h"
#include "libsort/tune/timing.h"

namespace spillway::tune {

struct PredictionRequest {
  Workload workload;
  // With files, `bytes` scales them. Without, both are needed.
  std::optional<std::uint64_t> records;
  std::optional<std::uint64_t> bytes;
  std::optional<MachineDescription> machine;  // Unset: this one.
  RunnerOptions parquet;                      // For a Parquet file.
};

struct Prediction {
  Workload workload;  // With its machine and disks.
  Profile profile;
  Forecast forecast;
  std::string spill_codec;  // As the settings or the store would choose it.
  Resources resources;
  std::vector<PhaseTime> phases;
  std::vector<std::string> assumptions;  // Sentences on what was taken for granted.
};

Prediction predict(const PredictionRequest& request);

}  // namespace spillway::tune
