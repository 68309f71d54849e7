// How many maps and ranges one step of a sort has, by its input and its allocation.
//
// A node runs one task at a time, with all its threads and all its budget. So there are few tasks,
// and each map has much for each range.
#pragma once

#include "libsort/mapreduce/job/scheduler.h"
#include "libsort/query/sort_request.h"

namespace spillway::mapreduce {

// As the most bytes of a shard, it says that the result is in shards of any number and size.
constexpr std::uint64_t kAnyShardSize = UINT64_MAX;

struct Allocation {
  std::size_t nodes = 1;
  std::uint64_t budget_bytes = 0;  // Of each.
};

std::uint64_t usual_split_bytes(std::uint64_t input_bytes, const Allocation& allocation,
                                bool summarises);
std::size_t usual_ranges(std::uint64_t input_bytes, const Allocation& allocation);

// No reduce starts before the last map has ended, and no task may be given up.
SchedulerRules rules_of_sort(const JobConf& conf, std::size_t maps, std::size_t reduces);

struct RangeCounts {
  std::size_t first = 1;
  // If the result of those is wanted in another order, it is shuffled once more into so many.
  std::optional<std::size_t> reordered;
};
// `shards` is how many the user wants of the last step.
RangeCounts count_ranges(const SortRequest& request, std::optional<std::uint64_t> shards,
                         std::size_t usual, std::size_t maps);

// How each of `ranges` tasks writes its share of the request's files.
Sharding sharding_of_task(const SortRequest& request, std::size_t ranges);

// Whether its rows only pass through, in their order. Its inputs are then the ranges of the step
// before.
inline bool keeps_ranges(const RecordOptions& records) {
  return records.keeps_ties && !records.has_columns();
}

}  // namespace spillway::mapreduce
