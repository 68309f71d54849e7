// One reader of a Sorter. It copies records out of the merge, a batch at a time, so that its
// caller's views outlast the sorter's memory.
#pragma once

#include "libsort/api/record_order.h"
#include "libsort/api/sorter_core.h"
#include "libsort/engine/pair_rules.h"

namespace spillway::detail {

// Which of the sorted records are given out.
struct Selection {
  RecordOrder order;
  RecordPredicate drop_if;
  std::uint64_t limit = UINT64_MAX;
};

class PairReader {
 public:
  // Borrows the first three.
  PairReader(SorterCore& core, const PairRules& rules, const Selection& selection,
             unsigned number = 0, Range range = {})
      : core_(core),
        rules_(rules),
        selection_(selection),
        number_(number),
        range_(std::move(range)) {}

  std::span<const Record> next_batch(std::size_t most_records) {
    core_.throw_if_failed();
    if (unread_.empty()) [[unlikely]] {
      refill();
    }
    const std::size_t count = std::min(most_records, unread_.size());
    return std::exchange(unread_, unread_.subspan(count)).first(count);
  }
  std::optional<Record> next() {
    const std::span<const Record> batch = next_batch(1);
    return batch.empty() ? std::nullopt : std::optional(batch[0]);
  }
  void rewind();

 private:
  void refill();

  SorterCore& core_;
  const PairRules& rules_;
  const Selection& selection_;
  const unsigned number_;
  const Range range_;
  bool is_in_range_ = false;
  std::uint64_t given_ = 0;
  std::vector<char> bytes_;
  std::string long_record_;
  std::vector<Record> records_;
  std::span<const Record> unread_;
};

}  // namespace spillway::detail
