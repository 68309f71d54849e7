// Chooses the keys at which a total order's partitions start.
//
// The mapper may make any keys of its input, so it is run on a sample: short ranges from all over
// the files, which stay fair when the input is sorted or clustered already. A file that cannot be
// split is read from its start, and records are drawn from it at the same rate.
#pragma once

#include "libsort/mapreduce/task/task_scope.h"

namespace spillway::mapreduce {

// Returns a SequenceFile for the totalorder partitioner. It is empty if the sample gave no key.
std::string sample_split_points(TaskScope& scope, const std::vector<Split>& files,
                                const DataTypes& types, std::uint32_t partitions);

}  // namespace spillway::mapreduce
