// Sorts one batch by its whole keys, a word at a time.
//
// All records are sorted by their first word. Each group that ties gets its next word loaded and is
// sorted again, so no byte of a shared prefix is compared twice. The depth at which a record parts
// from its neighbour is its offset-value code, which the merge needs anyway.
//
// A batch that arrives nearly in order is cheaper to sort by insertion, so that is tried first.
#pragma once

#include <random>
#include <vector>

#include "libsort/engine/buffer/dictionary_sort.h"
#include "libsort/keys/order.h"

namespace spillway {

// Records in the order they arrived. Record n lies from bounds[n] to its terminator, which ends at
// bounds[n + 1]; its words likewise.
struct Arrivals {
  const char* bytes = nullptr;
  const std::uint32_t* bounds = nullptr;
  std::size_t terminator_bytes = 0;
  const Word* words = nullptr;
  const std::uint32_t* word_bounds = nullptr;  // Null if the order has no columns.

  [[nodiscard]] std::string_view record(std::size_t number) const {
    return {bytes + bounds[number], bounds[number + 1] - bounds[number] - terminator_bytes};
  }
  [[nodiscard]] Keyed keyed(std::size_t number) const {
    if (word_bounds == nullptr) return {record(number)};
    return {record(number), {words + word_bounds[number], words + word_bounds[number + 1]}};
  }
};

class BatchSorter {
 public:
  // Its memory, for each of `max_records`: the list of ties at its longest, and the dictionary.
  static constexpr std::size_t kBytesPerRecord = 8 + DictionarySort::kBytesPerItem;

  BatchSorter(const Order& order, std::size_t max_records)
      : order_(order), dictionary_(max_records) {}

  // Each item comes with its record's first word, and their numbers ascend. Sorts them stably, and
  // sets codes[i] for the record that ends up at i. `scratch` and `codes` are as long as `items`.
  void sort(const Arrivals& arrivals, std::span<SortItem> items, SortItem* scratch, Code* codes);

 private:
  // Items whose keys are equal before word `depth`. The code of the first place is already set, and
  // holds whichever of them ends up there.
  struct Group {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::uint32_t depth = 0;
  };

  template <typename Keys>
  class Pass;

  [[gnu::noinline]] void sort_by_comparator(const Arrivals& arrivals, SortItem* items,
                                            SortItem* scratch, Code* codes, Group group);

  const Order& order_;
  DictionarySort dictionary_;
  std::vector<Group> groups_;
  std::minstd_rand pivots_;
};

}  // namespace spillway
