// Sorts what one engine prints once more, by a number for each record.
//
// The two engines share a context, so the first one's last merge and the second one's ring divide
// the budget, and the same threads work on both.
#pragma once

#include "libsort/engine/engine.h"
#include "libsort/engine/printed_slices.h"
#include "libsort/query/pipeline.h"

namespace spillway {

class SecondSort {
 public:
  // Borrows the first three. `first` has been finished within first_merge_bytes(). If it has only
  // one range of the keys, `range` is the number of that, and the records of all ranges can be
  // merged.
  SecondSort(Context& context, Engine& first, const Pipeline& pipeline, std::uint64_t limit,
             std::optional<std::uint64_t> range);

  static std::size_t first_merge_bytes(const Plan& plan) {
    return std::min(plan.budget_bytes / 3 + plan.beside_merge_bytes(), plan.budget_bytes / 2);
  }

  // Reads `first` to its end, and returns how many records it has printed. Without a second key,
  // the order stays, and only records that had one key have one now.
  std::uint64_t take_all();

  Engine& engine() { return engine_; }
  [[nodiscard]] PrinterFactory printers() const;

 private:
  Context& context_;
  Engine& first_;
  const Pipeline& pipeline_;
  const std::uint64_t first_place_;
  const std::size_t key_bytes_;
  PrintedSlices printed_;
  const Order order_;
  const Schema schema_{order_};
  Engine engine_;
};

// Adds those of a later sort to those of the first, which are in `stats`.
void append_spills_and_merges(Stats& stats, Stats second);

}  // namespace spillway
