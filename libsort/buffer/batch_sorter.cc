#include "libsort/buffer/batch_sorter.h"

namespace spillway {

void BatchSorter::sort(const Arrivals& arrivals, std::span<SortItem> items, SortItem* scratch,
                       Code* codes) {
  if (items.empty()) return;
  arrivals_ = arrivals;
  items_ = items.data();
  scratch_ = scratch;
  codes_ = codes;
  // If the keys are one word long, as the first suggests, insertion does not beat the radix sort.
  if (order_.length(keyed(0)) == 1 || !sort_by_insertion(items.size())) {
    sort_loaded({0, static_cast<std::uint32_t>(items.size()), 0});
  }
  while (!groups_.empty()) {
    const Group group = groups_.back();
    groups_.pop_back();
    refine(group);
  }
  codes_[0] = order_.code(keyed(0), 0);
}

// Once the moves cost more than a radix sort would, puts the items back and returns false.
bool BatchSorter::sort_by_insertion(std::size_t size) {
  constexpr std::size_t kFreeMoves = 64;
  std::size_t moves = 0;
  for (std::size_t place = 0; place < size; ++place) {
    scratch_[place] = items_[place];
    const Keyed sinking = keyed(place);
    Code old_code = kSameKey;  // Of the record passed last, against the one that is passed next.
    for (std::size_t at = place; at > 0; --at) {
      const Order::Difference difference = order_.compare(keyed(at - 1), sinking);
      if (difference.sign <= 0) {
        codes_[at] = difference.sign == 0 ? kSameKey : order_.code(sinking, difference.index);
        break;
      }
      if (++moves > kFreeMoves + place / 2) {
        std::copy_n(scratch_, place + 1, items_);
        return false;
      }
      std::swap(items_[at - 1], items_[at]);
      if (at < place) codes_[at + 1] = old_code;
      old_code = codes_[at - 1];
      codes_[at] = order_.code(keyed(at), difference.index);
    }
  }
  return true;
}

// The items hold word `depth`.
void BatchSorter::sort_loaded(Group group) {
  SortItem* const items = items_;
  radix_sort(items + group.begin, scratch_ + group.begin, group.end - group.begin);
  std::uint32_t first = group.begin;
  for (std::uint32_t place = first + 1; place < group.end; ++place) {
    if (item_word(items[place] ^ items[first]) == 0) continue;
    codes_[place] = make_code(group.depth, item_word(items[place]));
    if (place - first > 1) settle_tie({first, place, group.depth});
    first = place;
  }
  if (group.end - first > 1) settle_tie({first, group.end, group.depth});
}

// The items hold word `depth`, and it is the same in all.
void BatchSorter::settle_tie(Group group) {
  if (group.end - group.begin == 2) return sort_pair(group);
  if ((item_word(items_[group.begin]) & kInexact) != 0) return sort_by_comparator(group);
  groups_.push_back({group.begin, group.end, group.depth + 1});
}

void BatchSorter::refine(Group group) {
  if (group.depth == order_.length(keyed(group.begin))) return mark_repeats(group);
  for (;;) {
    SortItem varying = 0;
    const Word first = order_.word(keyed(group.begin), group.depth);
    for (std::size_t place = group.begin; place < group.end; ++place) {
      const Word word = order_.word(keyed(place), group.depth);
      items_[place] = make_item(word, item_number(items_[place]));
      varying |= word ^ first;
    }
    if (varying != 0 || (first & kInexact) != 0) return sort_loaded(group);

    // One shared word often starts a long shared stretch, which is faster to compare than to load.
    ++group.depth;
    const std::optional<std::size_t> depth = first_difference(group);
    if (!depth) return mark_repeats(group);
    group.depth = static_cast<std::uint32_t>(*depth);
  }
}

std::optional<std::size_t> BatchSorter::first_difference(Group group) const {
  const Keyed first = keyed(group.begin);
  if (group.depth == order_.length(first)) return std::nullopt;
  std::optional<std::size_t> depth;
  for (std::size_t place = group.begin + 1; place < group.end && depth != group.depth; ++place) {
    const Order::Difference difference = order_.compare(first, keyed(place), group.depth);
    if (difference.sign != 0) depth = std::min(difference.index, depth.value_or(SIZE_MAX));
  }
  return depth;
}

// The items hold the same inexact word, at `depth`. Usually their columns are identical too.
void BatchSorter::sort_by_comparator(Group group) {
  const auto compare = [&](SortItem a, SortItem b) {
    return order_.compare_column(arrivals_.keyed(item_number(a)), arrivals_.keyed(item_number(b)),
                                 group.depth);
  };
  // Quicksort with a stable three-way split, which compares a repeat of the pivot only once.
  while (group.end - group.begin > 1) {
    const Code code = make_code(group.depth, item_word(items_[group.begin]));
    SortItem* const begin = items_ + group.begin;
    SortItem* const end = items_ + group.end;
    const SortItem pivot = begin[pivots_() % (end - begin)];
    SortItem* less = begin;
    SortItem* equal = scratch_ + group.begin;
    SortItem* greater = scratch_ + group.end;
    for (const SortItem* item = begin; item != end; ++item) {
      const int sign = *item == pivot ? 0 : compare(*item, pivot);
      *(sign < 0 ? less++ : sign == 0 ? equal++ : --greater) = *item;
    }
    SortItem* const above = std::copy(scratch_ + group.begin, equal, less);
    std::reverse_copy(greater, scratch_ + group.end, above);

    const Group lower{group.begin, static_cast<std::uint32_t>(less - items_), group.depth};
    const Group upper{static_cast<std::uint32_t>(above - items_), group.end, group.depth};
    if (less != begin) codes_[lower.end] = code;
    if (above != end) codes_[upper.begin] = code;
    if (above - less > 1) groups_.push_back({lower.end, upper.begin, group.depth + 1});
    const bool lower_is_smaller = less - begin < end - above;
    sort_by_comparator(lower_is_smaller ? lower : upper);
    group = lower_is_smaller ? upper : lower;
  }
}

void BatchSorter::sort_pair(Group group) {
  const std::size_t second = group.begin + 1;
  const Order::Difference difference =
      order_.compare(keyed(group.begin), keyed(second), group.depth);
  if (difference.sign > 0) std::swap(items_[group.begin], items_[second]);
  codes_[second] = difference.sign == 0 ? kSameKey : order_.code(keyed(second), difference.index);
}

void BatchSorter::mark_repeats(Group group) {
  std::fill(codes_ + group.begin + 1, codes_ + group.end, kSameKey);
}

}  // namespace spillway
