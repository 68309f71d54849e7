// An order on records, compiled once and shared by all threads.
//
// A key has two parts, either of which may be absent. Columns come first: each finds something in
// the record and encodes it as words, once per record and never per comparison. Then comes the
// tail, the record's own bytes, read in place. Plain byte order is all tail, and costs no memory.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "libsort/keys/word.h"

namespace spillway {

class Column {
 public:
  virtual ~Column() = default;

  // Writes from 1 to kMaxColumnWords words and returns their end. Only the last may be inexact.
  virtual Word* encode(std::string_view record, Word* out) const = 0;

  // Orders two records whose words are equal and inexact: returns -1, 0 or 1.
  [[nodiscard]] virtual int compare(std::string_view a, std::string_view b) const = 0;
};

struct Tail {
  enum class Extent {
    none,
    record,
    prefix,   // The first prefix_bytes.
    counted,  // As many first bytes as the record's last four say.
  };
  Extent extent = Extent::record;
  std::size_t prefix_bytes = 0;
  bool descending = false;
};

// A record with the words of its columns.
struct Keyed {
  std::string_view record;
  std::span<const Word> words;
};

class Order {
 public:
  static constexpr std::size_t kMaxColumns = 1000;

  struct Difference {
    int sign = 0;
    std::size_t index = 0;  // Of the word where the keys part, unless the sign is 0.
  };

  Order() = default;
  Order(std::vector<std::unique_ptr<Column>> columns, Tail tail);

  [[nodiscard]] bool has_columns() const { return !columns_.empty(); }
  [[nodiscard]] std::size_t max_encoded_words() const { return columns_.size() * kMaxColumnWords; }

  // True if only identical records tie, so that stability cannot be seen.
  [[nodiscard]] bool is_total() const { return tail_.extent == Tail::Extent::record; }

  // Writes the words of the columns and returns their end.
  Word* encode(std::string_view record, Word* out) const {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      out = columns_[column]->encode(record, out);
      out[-1] |= column << kWordBits;  // Tells compare() whom to ask.
    }
    return out;
  }

  // The number of words in the whole key, and each of them.
  [[nodiscard]] std::size_t length(const Keyed& keyed) const {
    const bool has_tail = tail_.extent != Tail::Extent::none;
    return keyed.words.size() + (has_tail ? word_count(tail(keyed.record).size()) : 0);
  }
  [[nodiscard]] Word word(const Keyed& keyed, std::size_t index) const {
    if (index < keyed.words.size()) return keyed.words[index] & kWordMask;
    return word_at(tail(keyed.record), index - keyed.words.size()) ^ tail_flip_;
  }
  [[nodiscard]] Code code(const Keyed& keyed, std::size_t index) const {
    return make_code(index, word(keyed, index));
  }

  // True if records that have this code against one key must be equal: it holds their last word.
  [[nodiscard]] bool proves_equal(Code code) const {
    return columns_.empty() && code != kLeastCode && ends_column(code ^ tail_flip_);
  }

  // Compares keys that are known to be equal before word `from`.
  [[nodiscard]] Difference compare(const Keyed& a, const Keyed& b, std::size_t from = 0) const {
    for (; from < a.words.size(); ++from) {
      const Word x = a.words[from];
      const Word y = b.words[from];
      if (x != y) return {(x & kWordMask) < (y & kWordMask) ? -1 : 1, from};
      if ((x & kInexact) != 0) {
        if (const int sign = compare_column(a, b, from); sign != 0) return {sign, from};
      }
    }
    if (tail_.extent == Tail::Extent::none) return {};
    Difference difference = compare_tails(tail(a.record), tail(b.record), from - a.words.size());
    difference.index += a.words.size();
    return difference;
  }

  // Asks the comparator of the column that ends in the inexact word `index`.
  [[nodiscard]] int compare_column(const Keyed& a, const Keyed& b, std::size_t index) const {
    return columns_[a.words[index] >> kWordBits]->compare(a.record, b.record);
  }

 private:
  [[nodiscard]] std::string_view tail(std::string_view record) const {
    if (tail_.extent == Tail::Extent::record) [[likely]] {
      return record;
    }
    return {record.data(), tail_.extent == Tail::Extent::prefix
                               ? std::min(record.size(), tail_.prefix_bytes)
                               : load<std::uint32_t>(record.end() - sizeof(std::uint32_t))};
  }

  [[nodiscard]] Difference compare_tails(std::string_view a, std::string_view b,
                                         std::size_t from) const {
    const std::size_t shorter = std::min(a.size(), b.size());
    const std::size_t at = mismatch(a.data(), b.data(), from * kWordBytes, shorter);
    if (at < shorter) {
      const bool less = static_cast<unsigned char>(a[at]) < static_cast<unsigned char>(b[at]);
      return {less != tail_.descending ? -1 : 1, at / kWordBytes};
    }
    if (a.size() == b.size()) return {};
    return {(a.size() < b.size()) != tail_.descending ? -1 : 1, word_count(shorter) - 1};
  }

  std::vector<std::unique_ptr<Column>> columns_;
  Tail tail_;
  Word tail_flip_ = 0;
};

}  // namespace spillway
