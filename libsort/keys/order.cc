#include "libsort/keys/order.h"

#include <cassert>
#include <string>

#include <spillway/error.h>

namespace spillway {

int compare_by(const Column& column, std::string_view a, std::string_view b) {
  std::array<Word, kMaxColumnWords> x;
  std::array<Word, kMaxColumnWords> y;
  Word* const x_end = column.encode(a, x.data());
  Word* const y_end = column.encode(b, y.data());
  const auto [at_x, at_y] = std::mismatch(x.data(), x_end, y.data(), y_end);
  // No column is a prefix of another.
  if (at_x != x_end) return three_way(*at_x & kWordMask, *at_y & kWordMask);
  return (x_end[-1] & kInexact) != 0 ? column.compare(a, b) : 0;
}

std::size_t WordOrder::compared_bytes(const Keyed& keyed) const {
  std::size_t bytes = has_tail_ ? keyed.record.size() : 0;
  for (const Word word : keyed.words) {
    if ((word & kInexact) != 0)
      bytes = std::max(bytes, column_of(word).compared_bytes(keyed.record));
  }
  return bytes;
}

Order::Order(std::vector<std::unique_ptr<Column>> columns, Tail tail)
    : WordOrder(columns, tail),
      owned_columns_(std::move(columns)),
      is_total_(tail.extent == Tail::Extent::record) {
  assert(has_columns() || tail.extent != Tail::Extent::none);
  if (owned_columns_.size() > kMaxColumns) {
    throw Error(ErrorCode::limit, "too many keys: the limit is " + std::to_string(kMaxColumns));
  }
}

std::size_t Order::cutting_words(const Keyed& keyed) const {
  if (!keeps_keys_together_) return SIZE_MAX;
  return find_key_ ? find_key_(keyed.record).size() / kWordBytes : key_words(keyed);
}

std::size_t Order::key_words(const Keyed& keyed) const {
  if (key_columns_ == 0) return SIZE_MAX;
  std::array<Word, kMaxColumnWords> words;
  std::size_t count = 0;
  for (const std::unique_ptr<Column>& column : std::span(owned_columns_).first(key_columns_))
    count += column->encode(keyed.record, words.data()) - words.data();
  return count;
}

bool Order::has_same_key(std::string_view a, std::string_view b) const {
  if (find_key_) return find_key_(a) == find_key_(b);
  const std::size_t count = key_columns_ != 0 ? key_columns_ : owned_columns_.size();
  for (const std::unique_ptr<Column>& column : std::span(owned_columns_).first(count)) {
    if (compare_by(*column, a, b) != 0) return false;
  }
  return key_columns_ != 0 || !has_tail() || tail().compare({a}, {b}).sign == 0;
}

}  // namespace spillway
