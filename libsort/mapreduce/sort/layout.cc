#include "libsort/mapreduce/sort/layout.h"

#include "libsort/mapreduce/job/stage.h"

namespace spillway::mapreduce {
namespace {

constexpr std::uint64_t kLeastSplitBytes = 4 * kMiB;
constexpr std::uint64_t kMostMapsPerNode = 32;
constexpr std::uint64_t kUsualRangeBytes = 2 * kGiB;
constexpr std::uint64_t kMostRangesPerNode = 8;

std::uint64_t rounded_up(std::uint64_t dividend, std::uint64_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

}  // namespace

// A map that fits in memory writes its records only once, but one that sums up groups gains more by
// being large. Two for each node even out their speeds.
std::uint64_t usual_split_bytes(std::uint64_t input_bytes, const Allocation& allocation,
                                bool summarises) {
  const std::uint64_t node_bytes = rounded_up(input_bytes, allocation.nodes);
  const std::uint64_t fitting =
      summarises ? 0 : rounded_up(node_bytes, allocation.budget_bytes / 5 * 2);
  const std::uint64_t maps =
      std::clamp<std::uint64_t>(fitting, allocation.nodes > 1 ? 2 : 1, kMostMapsPerNode);
  return std::max(rounded_up(node_bytes, maps), kLeastSplitBytes);
}

std::size_t usual_ranges(std::uint64_t input_bytes, const Allocation& allocation) {
  return allocation.nodes *
         std::clamp<std::uint64_t>(rounded_up(input_bytes / allocation.nodes, kUsualRangeBytes), 1,
                                   kMostRangesPerNode);
}

SchedulerRules rules_of_sort(const JobConf& conf, std::size_t maps, std::size_t reduces) {
  SchedulerRules rules = rules_for(conf, maps, reduces);
  rules.slow_start = 1;
  for (const TaskKind kind : kTaskKinds) {
    rules.kinds[kind].tolerated_percent = 0;
    rules.kinds[kind].claim_bytes = UINT64_MAX / 4;  // So it has its node to itself.
  }
  return rules;
}

RangeCounts count_ranges(const SortRequest& request, std::optional<std::uint64_t> shards,
                         std::size_t usual, std::size_t maps) {
  const RecordOptions& records = request.records;
  // Each map applies a limit, so one range is small. And a random order of what is left after the
  // repeats goes by each record's place among all.
  if (first_limit(records) != UINT64_MAX ||
      (sorts_twice(records) && records.result.order == ResultOrder::random))
    return {};
  const std::size_t wanted = request.next ? std::max<std::size_t>(usual, shards.value_or(0))
                             : request.sharding.is_set() ? shards.value_or(usual)
                                                         : 1;
  if (keeps_ranges(records) && wanted > maps) return {shards && !request.next ? 1 : maps};
  const bool has_limit = records.result.limit != UINT64_MAX && !records.limits_groups();
  if (!sorts_twice(records) && !has_limit) return {wanted};
  const std::size_t last = has_limit ? 1 : wanted;
  return usual == 1 && last == 1 ? RangeCounts() : RangeCounts{usual, last};
}

Sharding sharding_of_task(const SortRequest& request, std::size_t ranges) {
  Sharding sharding = request.sharding;
  if (ranges > 1 || sharding.count == 1U) sharding.count.reset();
  if (sharding.most_bytes == kAnyShardSize) sharding.most_bytes.reset();
  if (request.records.table.partition_columns == 0) sharding.data_set_suffix.reset();
  return sharding;
}

}  // namespace spillway::mapreduce
