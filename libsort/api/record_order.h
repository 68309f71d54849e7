#pragma once

#include <spillway/sorter.h>

namespace spillway::detail {

// Orders callers' records by partition and key, outside the engine.
class RecordOrder {
 public:
  explicit RecordOrder(RawComparator comparator) : comparator_(std::move(comparator)) {}

  [[nodiscard]] bool is_less(std::string_view a, std::string_view b) const {
    return comparator_ ? comparator_(a, b) < 0 : a < b;
  }
  [[nodiscard]] bool precedes(const Record& record, const Range& range) const {
    const std::uint32_t partition = range.partition.value_or(0);
    if (record.partition != partition) return record.partition < partition;
    return range.from && is_less(record.key, *range.from);
  }
  // For a record that does not precede it.
  [[nodiscard]] bool follows(const Record& record, const Range& range) const {
    return record.partition > range.partition.value_or(UINT32_MAX) ||
           (range.to && !is_less(record.key, *range.to));
  }

 private:
  RawComparator comparator_;
};

}  // namespace spillway::detail
