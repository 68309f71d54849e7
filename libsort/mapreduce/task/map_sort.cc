#include "libsort/mapreduce/task/map_sort.h"

#include "libsort/mapreduce/task/partitioners.h"
#include "libsort/mapreduce/task/task_resources.h"
#include "libsort/mapreduce/task/user_code.h"

namespace spillway::mapreduce {
namespace {

constexpr std::string_view kBufferKey = "mapreduce.task.io.sort.mb";

}  // namespace

// The table reorders values and may ask the partitioner once for many, which only these allow.
std::size_t repeat_table_bytes(const JobConf& conf, std::uint64_t input_bytes) {
  const std::string combiner = component_name(conf, kCombinerKey);
  if ((combiner != "builtin:sum" && combiner != "builtin:min" && combiner != "builtin:max") ||
      component_name(conf, kPartitionerKey).starts_with("plugin:")) {
    return 0;
  }
  const bool is_tuned =
      conf.is_set(kBufferKey) ||
      task_memory_bytes(conf, TaskKind::map).value_or(kUsualTaskBytes) < 128 * kMiB;
  return conf.get_int("spillway.map.repeats.mb", is_tuned || input_bytes < kMiB ? 0 : 8) * kMiB;
}

Plan plan_map_task(const JobConf& conf, std::uint64_t input_bytes,
                   const std::optional<Machine>& machine) {
  const std::size_t table_bytes = repeat_table_bytes(conf, input_bytes);
  Settings settings = engine_settings(conf);
  const std::uint64_t buffer_bytes = settings.buffer_bytes.value_or(0);
  settings.memory_bytes = task_memory_bytes(conf, TaskKind::map)
                              .value_or(std::max(kUsualTaskBytes, buffer_bytes + buffer_bytes / 4 +
                                                                      table_bytes + 64 * kMiB));
  const Demands demands{.reserved_bytes = kTaskProcessBytes + table_bytes,
                        .adders = 1,
                        .input_bytes = input_bytes,
                        .machine = machine};
  if (!conf.is_set(kBufferKey)) {
    Settings fitted = settings;
    fitted.buffer_bytes.reset();
    Plan plan = make_plan(fitted, demands);
    if (plan.collector.ring_bytes <= buffer_bytes) return plan;
  }
  return make_plan(settings, demands);
}

MapSort::MapSort(TaskScope& scope, const DataTypes& types, Context& context,
                 std::size_t repeats_bytes)
    : reporter_(scope.reporter),
      partitions_(static_cast<std::uint32_t>(scope.conf.get_int("mapreduce.job.reduces"))),
      records_(scope, types, partitions_),
      partitioner_(make_partitioner(scope, types, partitions_)),
      combining_(scope, records_, context.team),
      engine_(context, {.schema = records_.schema,
                        .rewriter = has_combiner(scope, types) ? &combining_ : nullptr}) {
  if (repeats_bytes > 0) repeats_.emplace(repeats_bytes, make_combiner(scope, types), to_ring_);
}

void MapSort::emit(std::string_view key, std::string_view value) {
  const DataTypes& types = records_.types;
  check_emitted(types, key, value, "mapper");
  reporter_.tick();
  ++emitted_records_;
  emitted_bytes_ += types.key.serialized_bytes(key) + types.value.serialized_bytes(value);
  repeats_ ? repeats_->add(key, value) : collect(key, value);
}

void MapSort::collect(std::string_view key, std::string_view value) {
  const PairLayout& layout = records_.layout;
  char* const record = engine_.adder().add(layout.record_bytes(key, value));
  const std::string_view key_with_slack = layout.write(record, key, value);
  if (partitions_ == 1) return;
  const std::uint32_t partition = partitioner_->partition(key_with_slack, value, partitions_);
  if (partition >= partitions_) [[unlikely]] {
    throw Error(ErrorCode::user_code, "the partitioner chose partition " +
                                          std::to_string(partition) + " of " +
                                          std::to_string(partitions_) + ", which count from 0");
  }
  layout.set_partition(record, partition);
}

void MapSort::end_input() {
  if (repeats_) {
    repeats_->flush();
    // The records that they were counted onto are the input of a later run of the combiner.
    reporter_.add(kTaskCounters, "COMBINE_INPUT_RECORDS", repeats_->absorbed());
    repeats_.reset();
  }
  reporter_.add(kTaskCounters, "MAP_OUTPUT_RECORDS", emitted_records_);
  reporter_.add(kTaskCounters, "MAP_OUTPUT_BYTES", emitted_bytes_);
}

}  // namespace spillway::mapreduce
