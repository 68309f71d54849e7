// Divides a reduce task's memory.
//
// The shuffle's share holds map outputs. The rest holds the process, the copiers' buffers and one
// merge. Where the share would leave too little for those, it gives way.
#pragma once

#include <spillway/job_conf.h>

#include "libsort/sort/plan.h"

namespace spillway::mapreduce {

struct ShufflePlan {
  Plan engine;
  std::uint64_t task_bytes = 0;
  std::size_t merge_bytes = 0;  // For the buffers of one merge.
  std::size_t copiers = 0;
  std::size_t factor = 0;

  // In terms of the outputs in memory:
  std::uint64_t limit_bytes = 0;
  std::uint64_t most_output_bytes = 0;
  std::uint64_t merge_at_bytes = 0;
  std::size_t merge_at_outputs = 0;
  std::uint64_t kept_bytes = 0;  // While the reducer runs.
};

ShufflePlan plan_shuffle(const JobConf& conf);

}  // namespace spillway::mapreduce
