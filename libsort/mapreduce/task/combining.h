// Runs the job's combiner over a merge.
#pragma once

#include "libsort/base/team.h"
#include "libsort/engine/merge/sliced_merge.h"
#include "libsort/mapreduce/task/task_scope.h"
#include "libsort/records/pair_layout.h"

namespace spillway::mapreduce {

// How the records of one task lie in the engine.
struct TaskRecords {
  TaskRecords(TaskScope& scope, DataTypes its_types, std::uint32_t partitions);

  const DataTypes types;
  const PairLayout layout;
  const Order order;
  const Schema schema{order};
};

class Combining final : public Rewriter {
 public:
  // Borrows all. It gives up when the team fails.
  Combining(TaskScope& scope, const TaskRecords& records, const Team& team);

  void rewrite(MergedRecords& merged, const std::function<void(std::string_view)>& write) override;
  [[nodiscard]] bool takes_slices() const override { return is_built_in_; }

 private:
  TaskScope& scope_;
  const TaskRecords& records_;
  const Team& team_;
  const bool is_built_in_;  // Users' code is promised one thread at a time.
};

}  // namespace spillway::mapreduce
