#include "libsort/mapreduce/task/groups.h"

namespace spillway::mapreduce {

Groups::Groups(MergedRecords& records, const PairLayout& layout, const Order* grouping,
               Reporter& reporter)
    : records_(records), layout_(layout), grouping_(grouping), reporter_(reporter) {
  if (grouping_ != nullptr) {
    encode_first_.emplace(*grouping_);
    encode_next_.emplace(*grouping_);
  }
  at_end_ = !records_.next(record_);
}

void Groups::reduce_one(Reducer& reducer, Output& output) {
  const std::string_view first_key = layout_.key(record_);
  first_key_.grow_to(first_key.size());
  copy_with_slack(first_key_.data(), first_key.data(), first_key.size());
  first_ = {{first_key_.data(), first_key.size()}};
  if (grouping_ != nullptr) first_ = (*encode_first_)(first_.record);
  place_ = Place::before_first_value;
  ++count_;
  reducer.reduce(first_.record, *this, output);
  for (std::string_view unread; next(unread);) {
  }
}

inline bool Groups::is_in_group() {
  if (grouping_ == nullptr) return records_.repeats();
  return grouping_->compare(first_, (*encode_next_)(layout_.key(record_))).sign == 0;
}

bool Groups::next(std::string_view& value) {
  if (place_ == Place::past_group) return false;
  reporter_.tick();
  if (std::exchange(place_, Place::at_value) == Place::at_value) {
    at_end_ = !records_.next(record_);
    if (at_end_ || !is_in_group()) {
      place_ = Place::past_group;
      return false;
    }
  }
  value = PairLayout::value(record_);
  ++records_read_;
  return true;
}

}  // namespace spillway::mapreduce
