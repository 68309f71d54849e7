#include "libsort/engine/buffer/dictionary_sort.h"

namespace spillway {

DictionarySort::DictionarySort(std::size_t max_items)
    : most_slots_(std::clamp<std::size_t>(std::bit_floor(max_items / 2), 4, 16384)) {}

// Notes each item's slot. Gives up on too many words, and on words that collide too often.
bool DictionarySort::count_words(const SortItem* items, std::size_t size, Code* slots) {
  const std::size_t table_size = std::min(std::bit_floor(8 * size), most_slots_);
  const std::size_t most_words = std::min(size / 2, table_size / 4);
  const int shift = std::countl_zero(table_size - 1);
  if (table_.size() < table_size) table_.resize(table_size);
  SortItem* const table = table_.data();
  std::size_t collisions = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const SortItem word = items[i] & ~kNumberMask;
    std::size_t slot = item_word(word) * 0x9e37'79b9'7f4a'7c15 >> shift;
    while (table[slot] - word - 1 >= kNumberMask) [[unlikely]] {
        if (table[slot] == 0) {
          if (words_.size() == most_words) return false;
          words_.push_back(word | slot);
          table[slot] = word;
          break;
        }
        if (++collisions > size) return false;
        slot = (slot + 1) & (table_size - 1);
      }
    ++table[slot];
    slots[i] = slot;
  }
  return true;
}

std::optional<std::size_t> DictionarySort::sort(SortItem* items, SortItem* scratch,
                                                std::size_t size, Code code_base, Code* codes) {
  words_.clear();
  const Code first_code = codes[0];
  const bool has_few_words = count_words(items, size, codes);
  SortItem* const table = table_.data();
  if (has_few_words) {
    radix_sort(words_.data(), scratch, words_.size());
    SortItem place = 0;
    for (const SortItem word : words_) {
      place += item_number(std::exchange(table[item_number(word)], place));
    }
    for (std::size_t i = 0; i < size; ++i) scratch[table[codes[i]]++] = items[i];
    std::copy_n(scratch, size, items);
  }

  Tie* const ties = reinterpret_cast<Tie*>(scratch);
  std::size_t count = 0;
  std::uint32_t begin = 0;
  for (const SortItem word : words_) {
    const auto end = static_cast<std::uint32_t>(std::exchange(table[item_number(word)], 0));
    if (!has_few_words) continue;
    codes[begin] = code_base | item_word(word);
    ties[count] = {begin, end};
    count += end - begin > 1 ? 1 : 0;
    begin = end;
  }
  codes[0] = first_code;
  return has_few_words ? std::optional(count) : std::nullopt;
}

}  // namespace spillway
