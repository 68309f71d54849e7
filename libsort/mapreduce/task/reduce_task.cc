#include <spillway/task.h>

#include "libsort/base/machine.h"
#include "libsort/mapreduce/shuffle/copier.h"
#include "libsort/mapreduce/shuffle/listed_outputs.h"
#include "libsort/mapreduce/shuffle/shuffle_merger.h"
#include "libsort/mapreduce/task/groups.h"
#include "libsort/mapreduce/task/task_output.h"
#include "libsort/mapreduce/task/task_resources.h"
#include "libsort/mapreduce/task/user_code.h"

namespace spillway::mapreduce {
namespace {

// Copiers run from construction to destruction, which stops them.
class Copiers {
 public:
  Copiers(Shuffle& shuffle, std::size_t count) : shuffle_(shuffle) {
    try {
      while (threads_.size() < count) threads_.emplace_back([this] { run(); });
    } catch (const std::system_error&) {  // Out of threads, and one is enough.
      if (threads_.empty()) throw;
      for (std::size_t i = threads_.size(); i < count; ++i) shuffle_.inbox.leave(nullptr);
    }
  }
  Copiers(const Copiers&) = delete;
  Copiers& operator=(const Copiers&) = delete;
  ~Copiers() {
    shuffle_.inbox.stop();
    shuffle_.outputs.cancel();
  }

 private:
  void run() {
    std::exception_ptr failure;
    try {
      const ChainMeter::Task task(&shuffle_.context.meter.chain);
      Copier(shuffle_).run();
    } catch (...) {
      failure = std::current_exception();
    }
    shuffle_.inbox.leave(failure);
  }

  Shuffle& shuffle_;
  std::vector<std::jthread> threads_;
};

void add_shuffle_counters(Reporter& reporter) {
  for (const char* const name :
       {"SHUFFLED_MAPS", "FAILED_SHUFFLE", "MERGED_MAP_OUTPUTS", "REDUCE_SHUFFLE_BYTES"}) {
    reporter.add(kTaskCounters, name, 0);
  }
  for (const char* const name :
       {"BAD_ID", "CONNECTION", "IO_ERROR", "WRONG_LENGTH", "WRONG_MAP", "WRONG_REDUCE"}) {
    reporter.add(kShuffleErrors, name, 0);
  }
}

void reduce_all(Groups& groups, Reducer& reducer, Output& output, std::uint64_t records,
                Reporter& reporter) {
  const double share_per_record = (1 - kShuffleShare) / static_cast<double>(records + 1);
  while (!groups.at_end()) {
    groups.reduce_one(reducer, output);
    reporter.set_fraction(kShuffleShare + static_cast<double>(groups.records()) * share_per_record);
  }
  reducer.finish(output);
  reporter.add(kTaskCounters, "REDUCE_INPUT_GROUPS", groups.count());
  reporter.add(kTaskCounters, "REDUCE_INPUT_RECORDS", groups.records());
}

}  // namespace

ReduceTask::ReduceTask(JobConf conf, std::string secret, TaskOptions options)
    : conf_(std::move(conf)),
      secret_(std::move(secret)),
      options_(std::move(options)),
      reporter_(std::make_unique<Reporter>(conf_, options_)) {}

ReduceTask::~ReduceTask() = default;

TaskStats ReduceTask::run(std::uint32_t partition, const std::vector<std::string>& map_outputs,
                          const std::string& output) {
  ListedOutputs listed(map_outputs, partition, !secret_.empty());
  return run(partition, listed, output);
}

TaskStats ReduceTask::run(std::uint32_t partition, MapOutputs& map_outputs,
                          const std::string& output) {
  const double cpu_seconds = process_cpu_seconds();
  conf_.set_bool("mapreduce.task.ismap", false);
  conf_.set_int("mapreduce.task.partition", partition);
  add_shuffle_counters(*reporter_);

  // All that the configuration can get wrong shows before the first byte is fetched.
  TaskScope scope(conf_, *reporter_, options_);
  const TaskRecords records(scope, map_output_types(scope, std::nullopt), 1);
  SegmentRules rules{
      records, !conf_.is_set("mapreduce.map.output.value.class") && !records.types.value.is_text()};
  const DataTypes output_types = reduce_output_types(scope, records.types);
  conf_.set_map_output_types(records.types.key.name(), records.types.value.name());
  conf_.set_output_types(output_types.key.name(), output_types.value.name());
  const std::optional<Order> grouping = grouping_order(scope, records.types);
  const ShufflePlan plan = plan_shuffle(conf_);
  Context context = make_context(plan.engine, conf_, *reporter_);
  TaskOutput result(scope, context.workspace(0).blocking_queue(), output, output_types, "reducer");
  Combining combining(scope, records, context.team);
  ShuffleMerger merger(context, plan, records.schema,
                       has_combiner(scope, records.types) ? &combining : nullptr);

  context.meter.begin_phase("shuffle", 0);
  Inbox inbox(plan);
  {
    Shuffle shuffle{scope, rules, context, inbox, map_outputs, partition, secret_};
    const Copiers copiers(shuffle, plan.copiers);
    merger.merge_arrivals(inbox);
  }
  context.meter.begin_phase("merge", 0);
  MergedRecords merged(merger.start_last_merge(inbox.take_rest()));

  context.meter.begin_phase("reduce", 0);
  Groups groups(merged, records.layout, grouping ? &*grouping : nullptr, *reporter_);
  reduce_all(groups, *make_reducer(scope, records.types, output_types), result,
             merger.last_records(), *reporter_);
  reporter_->add(kTaskCounters, "REDUCE_OUTPUT_RECORDS", result.commit());
  context.meter.end_phase();

  Stats sort{.settings = plan.engine.settings};
  sort.settings.memory_bytes = plan.task_bytes;
  sort.settings.merge_factor = plan.factor;
  sort.settings.buffer_bytes.reset();
  context.meter.report(sort);
  ShuffleStats shuffle_stats = inbox.stats();
  shuffle_stats.copiers = plan.copiers;
  merger.report(shuffle_stats, sort);
  TaskStats stats = final_stats(conf_, *reporter_, std::move(sort), cpu_seconds);
  stats.shuffle = std::move(shuffle_stats);
  return stats;
}

TaskProgress ReduceTask::progress() const { return reporter_->progress(); }

}  // namespace spillway::mapreduce
