// From a mapper's records to one IFile: partitioner, ring, spills, and merges.
#pragma once

#include "libsort/sort/map_output_file.h"
#include "libsort/task/combining.h"
#include "libsort/task/repeat_table.h"

namespace spillway::mapreduce {

// Destroying it before commit() leaves the targets as they were.
class MapOutput final : public Output {
 public:
  // `input_bytes` may be 0.
  MapOutput(TaskScope& scope, const DataTypes& types, const std::string& path,
            std::uint64_t input_bytes);

  void emit(std::string_view key, std::string_view value) override;
  // Merges, publishes the file and then its index, and adds to the counters.
  Stats commit();

 private:
  struct ToRing final : Output {
    explicit ToRing(MapOutput& its_owner) : owner(its_owner) {}
    void emit(std::string_view key, std::string_view value) override { owner.collect(key, value); }
    MapOutput& owner;
  };

  void collect(std::string_view key, std::string_view value);

  TaskScope& scope_;
  const std::uint32_t partitions_;
  const TaskRecords records_;
  const std::unique_ptr<Partitioner> partitioner_;
  const bool has_combiner_;
  const std::size_t repeats_bytes_;
  Context context_;
  Combining combining_;
  MapOutputFile file_;
  ToRing to_ring_{*this};
  std::optional<RepeatTable> repeats_;
  std::uint64_t emitted_records_ = 0;
  std::uint64_t emitted_bytes_ = 0;
  Engine engine_;  // Declared last, so its threads end before anything that they use.
};

}  // namespace spillway::mapreduce
