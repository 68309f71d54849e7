// A merge's records as the groups that a reducer is given. Only a group's first key is copied.
#pragma once

#include "libsort/engine/merged_records.h"
#include "libsort/mapreduce/task/key_order.h"

namespace spillway::mapreduce {

class Groups final : private Values {
 public:
  // Borrows all. Without `grouping`, a group is the keys that sort equal.
  Groups(MergedRecords& records, const PairLayout& layout, const Order* grouping,
         Reporter& reporter);

  [[nodiscard]] bool at_end() const { return at_end_; }
  // Of the next group.
  [[nodiscard]] std::uint32_t partition() const { return layout_.partition(record_); }

  // Gives the next group to `reducer`.
  void reduce_one(Reducer& reducer, Output& output);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint64_t records() const { return records_read_; }

 private:
  bool next(std::string_view& value) override;
  [[nodiscard]] std::string_view key() const override {
    return place_ == Place::past_group ? first_.record : layout_.key(record_);
  }
  [[nodiscard]] bool is_in_group();

  enum class Place { before_first_value, at_value, past_group };

  MergedRecords& records_;
  const PairLayout layout_;
  const Order* const grouping_;
  Reporter& reporter_;
  std::optional<KeyEncoder> encode_first_;
  std::optional<KeyEncoder> encode_next_;

  std::string_view record_;
  bool at_end_ = false;
  Place place_ = Place::past_group;
  Pages first_key_;
  Keyed first_;
  std::uint64_t count_ = 0;
  std::uint64_t records_read_ = 0;
};

}  // namespace spillway::mapreduce
