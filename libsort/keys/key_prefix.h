// The start of a key, short enough to keep in an index and to cut a merge into ranges by.
#pragma once

#include <vector>

#include "libsort/keys/order.h"

namespace spillway {

// Prefixes keep the order of their keys, but keys that differ may share one unless it is complete.
// Records that the order keeps together always do.
struct KeyPrefix {
  static constexpr std::size_t kMaxWords = 48;

  std::vector<Word> words;
  bool complete = false;

  void assign(const Order& order, const Keyed& keyed) {
    take_words(order, keyed, order.cutting_words(keyed));
  }

  // The same without what only orders the records that share a key, so that none of those precedes
  // it.
  void assign_key(const Order& order, const Keyed& keyed) {
    if (const std::optional<std::string_view> bytes = order.key_bytes(keyed.record))
      return take_words(ByteOrder(), {*bytes}, SIZE_MAX);
    take_words(order, keyed, order.key_words(keyed));
  }

  // Compares this with the prefix of `keyed`, without building that.
  [[nodiscard]] int compare(const Order& order, const Keyed& keyed) const {
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (const int sign = three_way(words[i], order.word(keyed, i)); sign != 0) return sign;
    }
    return 0;
  }

 private:
  void take_words(const auto& order, const Keyed& keyed, std::size_t most) {
    const std::size_t length = order.length(keyed);
    most = std::min({most, length, kMaxWords});
    words.clear();
    bool exact = true;
    while (exact && words.size() < most) {
      words.push_back(order.word(keyed, words.size()));
      exact = (words.back() & kInexact) == 0;
    }
    complete = exact && words.size() == length;
  }
};

}  // namespace spillway
