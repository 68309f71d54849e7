// Sorts items that have few distinct words, as lines with shared prefixes do.
//
// One pass counts each word in a hash table, only the distinct words are sorted, and a second pass
// moves every item to its place. The counts give the ties without another look at the items. A
// radix sort would take up to six passes for the same.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "libsort/engine/buffer/item_sort.h"

namespace spillway {

class DictionarySort {
 public:
  // Its memory, for each of `max_items`.
  static constexpr std::size_t kBytesPerItem = 5;

  explicit DictionarySort(std::size_t max_items);

  // Does the work of radix_sort() and find_ties(), but sets no code within a tie, and lists the
  // ties in `scratch`. If the words are too many, it leaves the items as they were.
  std::optional<std::size_t> sort(SortItem* items, SortItem* scratch, std::size_t size,
                                  Code code_base, Code* codes);

 private:
  bool count_words(const SortItem* items, std::size_t size, Code* slots);

  const std::size_t most_slots_;
  std::vector<SortItem> table_;  // Words with their counts for numbers. All 0 between sorts.
  std::vector<SortItem> words_;  // The distinct ones, with their slots for numbers.
};

}  // namespace spillway
