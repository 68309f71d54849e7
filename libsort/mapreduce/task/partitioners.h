// Hadoop's partitioners. They place every key where Hadoop's own do.
#pragma once

#include "libsort/mapreduce/task/task_scope.h"

namespace spillway::mapreduce {

constexpr std::string_view kPartitionerKey = "mapreduce.job.partitioner.class";
constexpr std::string_view kSplitPointsKey = "mapreduce.totalorderpartitioner.path";

// The job's. Slack must follow the keys that it is given.
std::unique_ptr<Partitioner> make_partitioner(TaskScope& scope, const DataTypes& types,
                                              std::uint32_t partitions);

}  // namespace spillway::mapreduce
