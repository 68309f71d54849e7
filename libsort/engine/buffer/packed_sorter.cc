#include "libsort/engine/buffer/packed_sorter.h"

#include "libsort/base/instruction_set.h"

#include <numeric>
#include <tuple>

namespace spillway {

void PackedSorter::begin(char* memory, std::size_t most_records) {
  items_ = reinterpret_cast<Item*>(memory);
  scratch_ = items_ + most_records;
  places_ = reinterpret_cast<const char**>(scratch_ + most_records);
  size_ = 0;
}

void PackedSorter::add(const char* records, std::size_t count) {
  const std::size_t width = packing_.width();
  const char** const places = places_ + std::exchange(size_, size_ + count);
  for (std::size_t i = 0; i < count; ++i) places[i] = records + i * width;
}

std::span<const char*> PackedSorter::sort(bool is_in_order) {
  if (!is_in_order && size_ > 1) run_hot_loop([&] { is_bare_ ? sort_bare() : sort_numbered(); });
  return {places_, size_};
}

void PackedSorter::sort_bare() {
  const Packing::Digit digit(packing_, 0);
  const std::span<Item> items(items_, size_);
  const char** const places = places_;
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = digit(places[i]);
  integers_.sort(items, scratch_);
  for (std::size_t i = 0; i < items.size(); ++i) {
    char* const record = reinterpret_cast<char*>(&items[i]);
    digit.put(items[i], record);
    places[i] = record;
  }
}

void PackedSorter::sort_numbered() {
  const std::span<Item> items(items_, size_);
  number_bits_ = static_cast<unsigned>(std::bit_width(size_ - 1));
  std::iota(items.begin(), items.end(), 0);
  groups_.assign(1, {0, static_cast<std::uint32_t>(size_), 0});
  while (!groups_.empty()) {
    const Group group = groups_.back();
    groups_.pop_back();
    sort_group(group);
  }
  const Item number_mask = (Item{1} << number_bits_) - 1;
  const char* const* const places =
      std::exchange(places_, reinterpret_cast<const char**>(scratch_));
  const char** const sorted = places_;
  for (std::size_t i = 0; i < items.size(); ++i) sorted[i] = places[items[i] & number_mask];
}

void PackedSorter::sort_group(Group group) {
  const std::span<Item> items(items_ + group.begin, group.size);
  const std::span<Item> digits(scratch_, group.size);
  const char* const* const places = places_;
  const unsigned number_bits = number_bits_;
  const Item number_mask = (Item{1} << number_bits) - 1;
  const std::size_t key_bytes = packing_.key_bytes();

  // Bytes that all keys share make way for later ones.
  Item least = 0;
  Item greatest = 0;
  for (std::uint32_t shared_bytes = 1; shared_bytes > 0; group.offset += shared_bytes) {
    const Packing::Digit digit(packing_, group.offset);
    for (std::size_t i = 0; i < items.size(); ++i)
      digits[i] = digit(places[items[i] & number_mask]);
    std::tie(least, greatest) = extremes(digits);
    shared_bytes = static_cast<std::uint32_t>(std::min<std::size_t>(
        std::countl_zero(least ^ greatest) / 8, minus(key_bytes, group.offset + sizeof(Item))));
  }
  if (least == greatest) return;

  const std::size_t digit_bytes = std::min(key_bytes - group.offset, sizeof(Item));
  const auto spare_bits = static_cast<unsigned>(8 * (sizeof(Item) - digit_bytes));
  const auto shift = static_cast<unsigned>(
      std::max<std::size_t>(minus(std::bit_width(greatest - least) + number_bits, 64), spare_bits));
  for (std::size_t i = 0; i < items.size(); ++i)
    items[i] = (digits[i] - least) >> shift << number_bits | (items[i] & number_mask);
  integers_.sort(items, scratch_);
  if (shift == spare_bits) group.offset += static_cast<std::uint32_t>(digit_bytes);
  if (group.offset < key_bytes) list_ties(group);
}

void PackedSorter::list_ties(Group group) {
  const auto ties = [bits = number_bits_](Item a, Item b) { return (a ^ b) >> bits == 0; };
  const Item* const end = items_ + group.begin + group.size;
  for (const Item* at = items_ + group.begin; (at = std::adjacent_find(at, end, ties)) != end;) {
    const Item* const first = at;
    at = std::find_if_not(at + 2, end, [&](Item item) { return ties(*first, item); });
    groups_.push_back({static_cast<std::uint32_t>(first - items_),
                       static_cast<std::uint32_t>(at - first), group.offset});
  }
}

void list_packed(const Packing& packing, std::span<const char* const> sorted, bool finds_repeats,
                 SortedRecord* out) {
  const std::size_t width = packing.width();
  const std::size_t key_bytes = packing.key_bytes();
  for (std::size_t i = 0; i < sorted.size(); ++i) out[i] = {sorted[i], width, kUnknownCode};
  for (std::size_t i = 1; finds_repeats && i < sorted.size(); ++i)
    out[i].code =
        mismatch(sorted[i - 1], sorted[i], 0, key_bytes) == key_bytes ? kSameKey : kUnknownCode;
}

}  // namespace spillway
