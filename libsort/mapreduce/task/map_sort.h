// From a mapper's records into the engine: the table of repeats, the partitioner and the combiner.
#pragma once

#include "libsort/engine/engine.h"
#include "libsort/mapreduce/task/combining.h"
#include "libsort/mapreduce/task/repeat_table.h"

namespace spillway::mapreduce {

// `input_bytes` may be 0 in both.
std::size_t repeat_table_bytes(const JobConf& conf, std::uint64_t input_bytes);
Plan plan_map_task(const JobConf& conf, std::uint64_t input_bytes,
                   const std::optional<Machine>& machine = std::nullopt);

class MapSort final : public Output {
 public:
  // Borrows the scope and the context.
  MapSort(TaskScope& scope, const DataTypes& types, Context& context, std::size_t repeats_bytes);

  void emit(std::string_view key, std::string_view value) override;
  // Follows the last record, and adds to the counters.
  void end_input();

  [[nodiscard]] Engine& engine() { return engine_; }
  [[nodiscard]] std::uint32_t partitions() const { return partitions_; }

 private:
  struct ToRing final : Output {
    explicit ToRing(MapSort& its_owner) : owner(its_owner) {}
    void emit(std::string_view key, std::string_view value) override { owner.collect(key, value); }
    MapSort& owner;
  };

  void collect(std::string_view key, std::string_view value);

  Reporter& reporter_;
  const std::uint32_t partitions_;
  const TaskRecords records_;
  const std::unique_ptr<Partitioner> partitioner_;
  Combining combining_;
  ToRing to_ring_{*this};
  std::optional<RepeatTable> repeats_;
  std::uint64_t emitted_records_ = 0;
  std::uint64_t emitted_bytes_ = 0;
  Engine engine_;  // Declared last, so its threads end before anything that they use.
};

}  // namespace spillway::mapreduce
