// Runs the job's combiner over a merge.
#pragma once

#include "libsort/base/team.h"
#include "libsort/merge/range_merge.h"
#include "libsort/records/pair_layout.h"
#include "libsort/task/task_scope.h"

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
  Combining(TaskScope& scope, const TaskRecords& records, const Team& team)
      : scope_(scope), records_(records), team_(team) {}

  void rewrite(RangeCursor& cursor, const std::function<void(std::string_view)>& write) override;

 private:
  TaskScope& scope_;
  const TaskRecords& records_;
  const Team& team_;
};

}  // namespace spillway::mapreduce
