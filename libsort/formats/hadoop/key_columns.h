// Columns that make an order of a whole key: by its type, or by a comparator.
#pragma once

#include <spillway/sorter.h>

#include "libsort/formats/hadoop/data_type.h"
#include "libsort/keys/order.h"

namespace spillway {

// Both return none where that is the order of the key's bytes.
Columns columns_of_type(const DataType& type, bool descending = false);
Columns columns_of_comparator(RawComparator comparator, KeyPrefixFunction prefix = {});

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

}  // namespace spillway
