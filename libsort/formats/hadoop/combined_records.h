// What a task's combiner emits, on its way into a run.
//
// A combiner that emits keys out of order would make later merges part their groups, so that is an
// Error (user_code). Hadoop does not look.
#pragma once

#include "libsort/base/pages.h"
#include "libsort/formats/hadoop/key_columns.h"
#include "libsort/records/pair_layout.h"

namespace spillway {

class CombinedRecords {
 public:
  // Borrows all.
  CombinedRecords(const PairLayout& layout, const Order& order, const DataType& key_type,
                  const std::function<void(std::string_view)>& write)
      : layout_(layout), order_(order), key_type_(key_type), write_(write) {}

  void add(const Record& record);
  [[nodiscard]] std::uint64_t count() const { return count_; }

 private:
  struct Place {
    KeyEncoder encode;
    Pages bytes;
  };

  [[nodiscard]] Error disorder(std::string_view key) const;

  const PairLayout& layout_;
  const Order& order_;
  const DataType& key_type_;
  const std::function<void(std::string_view)>& write_;
  // They take turns, so that the record before stays to be compared with.
  std::array<Place, 2> places_{{{KeyEncoder(order_)}, {KeyEncoder(order_)}}};
  Keyed previous_;
  std::uint64_t count_ = 0;
};

}  // namespace spillway
