// A job's comparators, compiled into the engine's orders.
#pragma once

#include "libsort/format/pair_layout.h"
#include "libsort/task/task_scope.h"

namespace spillway::mapreduce {

// Of the engine's records: by partition, and then by the job's comparator.
Order record_order(TaskScope& scope, const DataTypes& types, const PairLayout& layout);
// These two are of keys alone, which slack must follow.
Order sort_order(TaskScope& scope, const DataTypes& types);
std::optional<Order> grouping_order(TaskScope& scope, const DataTypes& types);

// Room for the words of one key at a time.
class KeyEncoder {
 public:
  explicit KeyEncoder(const Order& order) : order_(order), words_(order.max_encoded_words()) {}

  // The result lasts until the next call.
  Keyed operator()(std::string_view key) {
    return {key, {words_.data(), order_.encode(key, words_.data())}};
  }

 private:
  const Order& order_;
  std::vector<Word> words_;
};

}  // namespace spillway::mapreduce
