// The task that plans a job.
#pragma once

#include "libsort/mapreduce/job/wire.h"
#include "libsort/mapreduce/task/task_scope.h"

namespace spillway::mapreduce {

// By Hadoop's rule: pieces of `split_bytes`, of which the last may be a tenth longer.
void cut_into_splits(const Split& file, std::uint64_t split_bytes, std::vector<Split>& splits);

// `slots` is how many maps can run at once. The second obeys the job's keys alike, but otherwise
// gives `usual_bytes`.
std::uint64_t split_size(const JobConf& conf, std::uint64_t total_bytes, std::size_t slots);
std::uint64_t stated_split_size(const JobConf& conf, std::uint64_t total_bytes,
                                std::uint64_t usual_bytes);
// Unless the job states it, a total order has as many ranges as its input and the `slots` suit.
std::size_t reduce_count(const JobConf& conf, std::uint64_t total_bytes, std::size_t slots);
std::vector<Split> cut_files(const TaskScope& scope, const std::vector<Split>& files,
                             std::size_t slots);
// Throws what every task would for a bad configuration.
JobPlan plan_job(TaskScope& scope, const std::vector<Split>& files,
                 const ByKind<std::size_t>& slots);

}  // namespace spillway::mapreduce
