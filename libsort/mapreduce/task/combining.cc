#include "libsort/mapreduce/task/combining.h"

#include "libsort/formats/hadoop/combined_records.h"
#include "libsort/mapreduce/task/groups.h"
#include "libsort/mapreduce/task/user_code.h"

namespace spillway::mapreduce {
namespace {

class CombinerOutput final : public Output {
 public:
  CombinerOutput(const TaskRecords& records, const std::function<void(std::string_view)>& write)
      : combined(records.layout, records.order, records.types.key, write), types_(records.types) {}

  void emit(std::string_view key, std::string_view value) override {
    check_emitted(types_, key, value, "combiner");
    combined.add({key, value, partition});
  }

  CombinedRecords combined;
  std::uint32_t partition = 0;

 private:
  const DataTypes& types_;
};

}  // namespace

TaskRecords::TaskRecords(TaskScope& scope, DataTypes its_types, std::uint32_t partitions)
    : types(std::move(its_types)), layout(partitions), order(record_order(scope, types, layout)) {}

Combining::Combining(TaskScope& scope, const TaskRecords& records, const Team& team)
    : scope_(scope),
      records_(records),
      team_(team),
      is_built_in_(component_name(scope.conf, kCombinerKey).starts_with("builtin:")) {}

// A command's output lags behind its input, so only a combiner for each partition tells them apart.
void Combining::rewrite(MergedRecords& merged, const std::function<void(std::string_view)>& write) {
  Groups groups(merged, records_.layout, nullptr, scope_.reporter);
  CombinerOutput output(records_, write);
  while (!groups.at_end()) {
    const std::unique_ptr<Reducer> combiner = make_combiner(scope_, records_.types);
    output.partition = groups.partition();
    while (!groups.at_end() && groups.partition() == output.partition) {
      team_.throw_if_failed();
      groups.reduce_one(*combiner, output);
    }
    combiner->finish(output);
  }
  scope_.reporter.add(kTaskCounters, "COMBINE_INPUT_RECORDS", merged.given());
  scope_.reporter.add(kTaskCounters, "COMBINE_OUTPUT_RECORDS", output.combined.count());
}

}  // namespace spillway::mapreduce
