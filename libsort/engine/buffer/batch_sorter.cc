#include "libsort/engine/buffer/batch_sorter.h"

namespace spillway {

// One sort under `Keys`, which is ByteOrder or WordOrder.
template <typename Keys>
class BatchSorter::Pass {
 public:
  Pass(BatchSorter& sorter, Keys order, const Arrivals& arrivals, SortItem* items,
       SortItem* scratch, Code* codes)
      : sorter_(sorter),
        order_(order),
        arrivals_(arrivals),
        items_(items),
        scratch_(scratch),
        codes_(codes) {}

  void sort(std::uint32_t size) {
    // If the keys are one word long, as the first suggests, insertion gains nothing.
    if (size > 1 && (order_.length(keyed(0)) == 1 || !sort_by_insertion(size))) {
      sort_loaded({0, size, 0});
    }
    std::vector<Group>& groups = sorter_.groups_;
    while (!groups.empty()) {
      Group group = groups.back();
      groups.pop_back();
      if (load_next_difference(group)) {
        sort_loaded(group);
      } else {
        std::fill(codes_ + group.begin + 1, codes_ + group.end, kSameKey);
      }
    }
    codes_[0] = order_.code(keyed(0), 0);
  }

 private:
  [[nodiscard]] Keyed keyed(std::size_t place) const {
    const std::size_t number = item_number(items_[place]);
    return Keys::kMayHaveColumns ? arrivals_.keyed(number) : Keyed{arrivals_.record(number)};
  }

  // Once the moves cost more than sorting would, puts the items back and returns false.
  bool sort_by_insertion(std::size_t size) {
    constexpr std::size_t kFreeMoves = 64;
    std::size_t moves = 0;
    for (std::size_t place = 0; place < size; ++place) {
      scratch_[place] = items_[place];
      const Keyed sinking = keyed(place);
      Code old_code = kSameKey;  // Of the record passed last, against the one that is passed next.
      for (std::size_t at = place; at > 0; --at) {
        const Difference difference = order_.compare(keyed(at - 1), sinking);
        if (difference.sign <= 0) {
          codes_[at] = difference.code();
          break;
        }
        if (++moves > kFreeMoves + place / 2) {
          std::copy_n(scratch_, place + 1, items_);
          return false;
        }
        std::swap(items_[at - 1], items_[at]);
        if (at < place) codes_[at + 1] = old_code;
        old_code = codes_[at - 1];
        codes_[at] = difference.code();
      }
    }
    return true;
  }

  // The items hold word `depth`.
  void sort_loaded(Group group) {
    const std::size_t size = group.end - group.begin;
    SortItem* const items = items_ + group.begin;
    Code* const codes = codes_ + group.begin;
    Tie* const ties = reinterpret_cast<Tie*>(scratch_ + group.begin);
    const std::size_t count =
        sort_words(items, scratch_ + group.begin, size, make_code(group.depth, 0), codes);
    if (group.depth >= kDeepestCode) std::fill(codes + 1, codes + size, kLeastCode);
    // From the last, so that settling a tie may use its part of the scratch.
    for (std::size_t i = count; i-- > 0;) {
      settle_tie({group.begin + ties[i].begin, group.begin + ties[i].end, group.depth});
    }
  }

  // Lists the ties in `scratch`, and returns their number.
  std::size_t sort_words(SortItem* items, SortItem* scratch, std::size_t size, Code code_base,
                         Code* codes) {
    constexpr std::size_t kLeastForDictionary = 33;
    if (size >= kLeastForDictionary) {
      if (const auto ties = sorter_.dictionary_.sort(items, scratch, size, code_base, codes)) {
        return *ties;
      }
    }
    radix_sort(items, scratch, size);
    return find_ties(items, size, code_base, codes, reinterpret_cast<Tie*>(scratch));
  }

  // The items hold word `depth`, and it is the same in all.
  void settle_tie(Group group) {
    if (group.end - group.begin == 2) return sort_pair(group);
    if (Keys::kMayHaveColumns && (item_word(items_[group.begin]) & kInexact) != 0) {
      return sorter_.sort_by_comparator(arrivals_, items_, scratch_, codes_, group);
    }
    sorter_.groups_.push_back({group.begin, group.end, group.depth + 1});
  }

  void sort_pair(Group group) {
    SortItem* const pair = items_ + group.begin;
    const Difference difference =
        order_.compare(keyed(group.begin), keyed(group.begin + 1), group.depth);
    const SortItem swap = (pair[0] ^ pair[1]) & -static_cast<SortItem>(difference.sign > 0);
    pair[0] ^= swap;
    pair[1] ^= swap;
    codes_[group.begin + 1] = difference.code();
  }

  // Moves the group on to a word that is worth sorting by, and loads that. False if its keys are
  // all equal.
  bool load_next_difference(Group& group) {
    const Keyed first = keyed(group.begin);
    const std::size_t length = order_.length(first);
    while (group.depth < length) {
      if (load_words(group, first.words.size())) return true;
      // One shared word often starts a long shared stretch, which is faster to compare than to
      // load.
      if (++group.depth == length) break;
      std::size_t depth = length;
      for (std::size_t place = group.begin + 1; place < group.end && depth > group.depth; ++place) {
        const Difference difference = order_.compare(first, keyed(place), group.depth);
        depth = std::min(depth, difference.sign != 0 ? difference.index : length);
      }
      group.depth = static_cast<std::uint32_t>(depth);
    }
    return false;
  }

  // Keys that are equal so far are either all still in their columns, or all past as many words of
  // them. Returns false if the word is the same in all, and exact.
  bool load_words(Group group, std::size_t column_words) {
    const Arrivals arrivals = arrivals_;
    const std::size_t depth = group.depth;
    if (depth < column_words) {
      return load_each(group, [&](std::size_t number) {
        return arrivals.words[arrivals.word_bounds[number] + depth];
      });
    }
    const ByteOrder tail = order_.tail();
    return load_each(group, [&](std::size_t number) {
      return tail.word({arrivals.record(number)}, depth - column_words);
    });
  }

  template <typename WordOf>
  bool load_each(Group group, WordOf word_of) {
    SortItem in_any = 0;
    SortItem in_all = ~SortItem{0};
    for (SortItem& item : std::span(items_ + group.begin, items_ + group.end)) {
      item = make_item(word_of(item_number(item)), item_number(item));
      in_any |= item;
      in_all &= item;
    }
    return item_word(in_any ^ in_all) != 0 || (item_word(in_all) & kInexact) != 0;
  }

  BatchSorter& sorter_;
  const Keys order_;
  const Arrivals arrivals_;
  SortItem* const items_;
  SortItem* const scratch_;
  Code* const codes_;
};

void BatchSorter::sort(const Arrivals& arrivals, std::span<SortItem> items, SortItem* scratch,
                       Code* codes) {
  if (items.empty()) return;
  order_.specialize([&]<typename Keys>(Keys order) {
    Pass<Keys>(*this, order, arrivals, items.data(), scratch, codes)
        .sort(static_cast<std::uint32_t>(items.size()));
  });
}

// The items hold the same inexact word, at `depth`. Usually their columns are identical too. This
// is quicksort with a stable three-way split, which compares a repeat of the pivot only once.
void BatchSorter::sort_by_comparator(const Arrivals& arrivals, SortItem* items, SortItem* scratch,
                                     Code* codes, Group group) {
  const auto compare = [&](SortItem a, SortItem b) {
    return order_.compare_column(arrivals.keyed(item_number(a)), arrivals.keyed(item_number(b)),
                                 group.depth);
  };
  while (group.end - group.begin > 1) {
    const Code code = make_code(group.depth, item_word(items[group.begin]));
    SortItem* const begin = items + group.begin;
    SortItem* const end = items + group.end;
    const SortItem pivot = begin[pivots_() % (end - begin)];
    SortItem* less = begin;
    SortItem* equal = scratch + group.begin;
    SortItem* greater = scratch + group.end;
    for (const SortItem* item = begin; item != end; ++item) {
      const int sign = *item == pivot ? 0 : compare(*item, pivot);
      *(sign < 0 ? less++ : sign == 0 ? equal++ : --greater) = *item;
    }
    SortItem* const above = std::copy(scratch + group.begin, equal, less);
    std::reverse_copy(greater, scratch + group.end, above);

    const Group lower{group.begin, static_cast<std::uint32_t>(less - items), group.depth};
    const Group upper{static_cast<std::uint32_t>(above - items), group.end, group.depth};
    if (less != begin) codes[lower.end] = code;
    if (above != end) codes[upper.begin] = code;
    if (above - less > 1) groups_.push_back({lower.end, upper.begin, group.depth + 1});
    const bool lower_is_smaller = less - begin < end - above;
    sort_by_comparator(arrivals, items, scratch, codes, lower_is_smaller ? lower : upper);
    group = lower_is_smaller ? upper : lower;
  }
}

}  // namespace spillway
