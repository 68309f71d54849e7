// The maps and reduces of a sort, as a worker runs them.
//
// Each is the FileSort of one machine with one end replaced. A map reads a split and exports its
// last merge. A reduce imports one range of all those runs, and writes its files.
#pragma once

#include "libsort/mapreduce/job/node/node_main.h"
#include "libsort/mapreduce/sort/orders.h"

namespace spillway::mapreduce {

// Of a node's budget: its agent, and the libraries that a worker has loaded.
constexpr std::size_t kNodeBytes = 16 * kMiB;
constexpr std::size_t kLeastNodeBudgetBytes = kLeastMemoryBytes + kNodeBytes;

class SortTasks final : public PlannedTasks {
 public:
  // Borrows the parts that this program has.
  SortTasks(const Parsers* parsers, const ParquetPart* parquet)
      : parsers_(parsers), parquet_(parquet) {}

  Report run(const Attempt& attempt) override;

 private:
  void load_plan(const Attempt& attempt);
  void compile(const Attempt& attempt);
  [[nodiscard]] SortRequest request_of_step() const;
  Stats map(const Attempt& attempt, SortRequest request, Answer& answer) const;
  Stats reduce(const Attempt& attempt, SortRequest request, Answer& answer) const;

  const Parsers* const parsers_;
  const ParquetPart* const parquet_;
  std::string plan_path_;
  SortPlan plan_;
  std::optional<SortRequest> first_;  // Opening its views may take long, so all tasks share it.
  Reporter* reporter_ = nullptr;      // That of the attempt in hand.
};

}  // namespace spillway::mapreduce
