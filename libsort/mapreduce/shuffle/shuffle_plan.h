// Divides a reduce task's memory.
//
// The shuffle's share holds map outputs. The rest holds the process, the copiers' buffers and one
// merge. Where the share would leave too little for those, it gives way.
#pragma once

#include <spillway/job_conf.h>

#include "libsort/engine/plan.h"

namespace spillway::mapreduce {

struct ShuffleStep {
  const char* trigger = "";
  std::vector<std::size_t> held;
  std::vector<std::size_t> runs;
};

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

  // `plain_bytes` is an output's size as an IFile.
  [[nodiscard]] bool suits_memory(std::uint64_t plain_bytes) const {
    return plain_bytes <= most_output_bytes;
  }
  // Why the outputs in memory are due to be merged, else null.
  [[nodiscard]] const char* memory_trigger(std::uint64_t bytes, std::size_t outputs) const {
    return bytes >= merge_at_bytes ? "memory" : outputs >= merge_at_outputs ? "threshold" : nullptr;
  }
  [[nodiscard]] bool merges_on_disk(std::size_t runs) const { return runs >= 2 * factor - 1; }

  [[nodiscard]] MergeLimits merge_limits() const {
    return engine.merge_limits(merge_bytes, engine.writer_bytes());
  }
  // Once all outputs have arrived: the merge policy's next merge. Nothing if that is the last.
  [[nodiscard]] std::optional<ShuffleStep> next_step(std::span<const HeldLoad> held,
                                                     std::span<const MergeLoad> runs) const;
};

ShufflePlan plan_shuffle(const JobConf& conf);

}  // namespace spillway::mapreduce
