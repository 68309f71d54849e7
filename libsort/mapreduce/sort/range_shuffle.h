// Brings one range of keys from the exported runs of all maps into a reduce's engine.
#pragma once

#include "libsort/engine/engine.h"
#include "libsort/mapreduce/job/node/node_main.h"
#include "libsort/query/spread/key_ranges.h"

namespace spillway::mapreduce {

// Returns how much that was.
Extent shuffle_range(const PlannedTasks::Attempt& attempt, const SortRange& range, Context& context,
                     Engine& engine);

}  // namespace spillway::mapreduce
