// Sorts integers that hold a key word above a record's number, and finds where their words tie.
#pragma once

#include <cstddef>
#include <cstdint>

#include "libsort/keys/word.h"

namespace spillway {

using SortItem = std::uint64_t;

constexpr unsigned kNumberBits = 64 - kWordBits;
constexpr SortItem kNumberMask = (SortItem{1} << kNumberBits) - 1;

constexpr SortItem make_item(Word word, std::size_t number) { return word << kNumberBits | number; }
constexpr Word item_word(SortItem item) { return item >> kNumberBits; }
constexpr std::size_t item_number(SortItem item) { return item & kNumberMask; }

// Items in a row that have the same word.
struct [[gnu::may_alias]] Tie {
  std::uint32_t begin;
  std::uint32_t end;
};

// The numbers must ascend on entry, so that only the words need sorting to keep equal ones in
// order. `scratch` has as many places as `items`.
void radix_sort(SortItem* items, SortItem* scratch, std::size_t size);

// For at least two sorted items. Sets codes[i] to `code_base` joined with the word of items[i],
// from i = 1 on. Lists the ties in `ties`, which has `size` places, and returns their number.
std::size_t find_ties(const SortItem* items, std::size_t size, Code code_base, Code* codes,
                      Tie* ties);

}  // namespace spillway
