#include "libsort/formats/arrow/value_table.h"

#include <xxhash.h>

namespace spillway::columnar {

std::size_t ValueTable::slot_of(std::string_view value) const {
  for (std::size_t slot = XXH3_64bits(value.data(), value.size());; ++slot) {
    slot &= slots_.size() - 1;
    if (slots_[slot] == 0 || at(slots_[slot] - 1) == value) return slot;
  }
}

std::optional<std::uint32_t> ValueTable::find(std::string_view value) const {
  const std::uint32_t found = slots_[slot_of(value)];
  return found == 0 ? std::nullopt : std::optional(found - 1);
}

std::uint32_t ValueTable::add(std::string_view value) {
  copy_exactly(bytes_.extend(value.size()), value);
  ends_.push_back(bytes_.size());
  const auto added = static_cast<std::uint32_t>(size() - 1);
  const bool grows = 2 * size() > slots_.size();
  if (grows) slots_.assign(2 * slots_.size(), 0);
  for (std::uint32_t code = grows ? 0 : added; code <= added; ++code)
    slots_[slot_of(at(code))] = code + 1;
  return added;
}

void ValueTable::clear() {
  bytes_.clear();
  ends_.resize(1);
  std::ranges::fill(slots_, 0);
}

}  // namespace spillway::columnar
