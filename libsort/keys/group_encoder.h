// Encodes the keys of many records, a small group at a time.
//
// Finding and parsing one key is a long chain of steps that each wait for the last, too long for
// the processor to overlap with the next record's. A loop that takes one step for a whole group
// keeps it busy. Each record has a row of its own for that, since no key's length is known
// beforehand.
#pragma once

#include "libsort/keys/order.h"

namespace spillway {

// It is meant for the stack.
class GroupEncoder {
 public:
  // The order has columns.
  explicit GroupEncoder(const WordOrder& order);

  // Encodes a group from the front of the `count` records that record_at(i) gives, and returns its
  // size.
  template <typename RecordAt>
  std::size_t encode(std::size_t count, RecordAt record_at) {
    count = std::min(count, capacity_);
    for (std::size_t i = 0; i < count; ++i) records_[i] = record_at(i);
    encode_first(count);
    return count;
  }

  // Does what the order's encode() does, for one of those.
  Word* put(std::size_t number, Word* out) const {
    const Word* const row = rows_ + number * row_words_;
    const std::size_t words = ends_[number] - row;
    copy_with_slack(reinterpret_cast<char*>(out), reinterpret_cast<const char*>(row),
                    words * sizeof(Word));
    return out + words;
  }

 private:
  static constexpr std::size_t kLocalWords = 2 * kMaxColumnWords * kMaxGroupRecords;

  void encode_first(std::size_t count);

  const WordOrder order_;
  const std::size_t row_words_;
  const std::size_t capacity_;
  std::array<std::string_view, kMaxGroupRecords> records_;
  std::array<Word*, kMaxGroupRecords> ends_;
  std::array<Word, kLocalWords> local_rows_;
  std::vector<Word> long_row_;  // If those have no room for one.
  Word* const rows_;
};

}  // namespace spillway
