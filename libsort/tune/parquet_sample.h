// The profile and the costs of a Parquet file. Only spillway-parquet has Arrow's library, so that
// sorts the first rows, and this reads its statistics.
#pragma once

#include "libsort/tune/costs.h"
#include "libsort/tune/runner.h"

namespace spillway::tune {

struct ParquetSample {
  Profile profile;
  Costs costs;
};

// `options` name that program, and have the workload's words.
ParquetSample sample_parquet(const Workload& workload, const RunnerOptions& options,
                             std::optional<std::uint64_t> input_bytes);

}  // namespace spillway::tune
