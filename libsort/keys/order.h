// An order on records, compiled once and shared by all threads.
//
// A key has two parts, either of which may be absent. Columns come first: each finds something in
// the record and encodes it as words, once per record and never per comparison. Then comes the
// tail, the record's own bytes, read in place. Plain byte order is all tail, and costs no memory.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "libsort/base/instruction_set.h"
#include "libsort/keys/byte_order.h"

namespace spillway {

class Column {
 public:
  virtual ~Column() = default;

  // Writes from 1 to kMaxColumnWords words and returns their end. Only the last may be inexact.
  virtual Word* encode(std::string_view record, Word* out) const = 0;

  // Encodes records[i] at ends[i], and moves that on.
  virtual void encode_group(std::span<const std::string_view> records, Word** ends) const {
    for (std::size_t i = 0; i < records.size(); ++i) ends[i] = encode(records[i], ends[i]);
  }

  // Orders two records whose words are equal and inexact: returns -1, 0 or 1.
  [[nodiscard]] virtual int compare(std::string_view a, std::string_view b) const = 0;
  // How many of the record's first bytes compare() may read.
  [[nodiscard]] virtual std::size_t compared_bytes(std::string_view record) const {
    return record.size();
  }
};

using Columns = std::vector<std::unique_ptr<Column>>;

// Orders two records by one column, from scratch.
int compare_by(const Column& column, std::string_view a, std::string_view b);

// An order's columns and tail, as a small value that borrows the columns.
class WordOrder {
 public:
  static constexpr bool kMayHaveColumns = true;

  WordOrder() = default;
  WordOrder(std::span<const std::unique_ptr<Column>> columns, const Tail& tail)
      : columns_(columns), tail_(tail), has_tail_(tail.extent != Tail::Extent::none) {}

  [[nodiscard]] bool has_columns() const { return !columns_.empty(); }
  [[nodiscard]] bool has_tail() const { return has_tail_; }
  [[nodiscard]] const ByteOrder& tail() const { return tail_; }
  [[nodiscard]] std::size_t max_encoded_words() const { return columns_.size() * kMaxColumnWords; }

  // Writes the words of the columns and returns their end.
  Word* encode(std::string_view record, Word* out) const {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      out = columns_[column]->encode(record, out);
      out[-1] |= column << kWordBits;  // Tells compare() whom to ask.
    }
    return out;
  }

  // The same for a group, a column at a time.
  void encode_group(std::span<const std::string_view> records, Word** ends) const {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      columns_[column]->encode_group(records, ends);
      if (column == 0) continue;
      for (Word* const end : std::span(ends, records.size())) end[-1] |= column << kWordBits;
    }
  }

  // The number of words in the whole key, and each of them.
  [[nodiscard]] std::size_t length(const Keyed& keyed) const {
    return keyed.words.size() + (has_tail_ ? tail_.length(keyed) : 0);
  }
  [[nodiscard]] Word word(const Keyed& keyed, std::size_t index) const {
    if (index < keyed.words.size()) return keyed.words[index] & kWordMask;
    return tail_.word(keyed, index - keyed.words.size());
  }
  [[nodiscard]] Code code(const Keyed& keyed, std::size_t index) const {
    return make_code(index, word(keyed, index));
  }

  // True if records that have this code against one key must be equal: it holds their last word.
  // The words of columns do not tell.
  static constexpr bool proves_equal(Code /*code*/) { return false; }

  // Compares keys that are known to be equal before word `from`.
  [[nodiscard]] Difference compare(const Keyed& a, const Keyed& b, std::size_t from = 0) const {
    for (; from < a.words.size(); ++from) {
      const Word x = a.words[from] & kWordMask;
      const Word y = b.words[from] & kWordMask;
      if (x != y) return {x < y ? -1 : 1, from, std::max(x, y)};
      if ((x & kInexact) != 0) {
        if (const int sign = compare_column(a, b, from); sign != 0) return {sign, from, x};
      }
    }
    if (!has_tail_) return {};
    Difference difference = tail_.compare(a, b, from - a.words.size());
    difference.index += a.words.size();
    return difference;
  }

  // Asks the comparator of the column that ends in the inexact word `index`.
  [[nodiscard]] int compare_column(const Keyed& a, const Keyed& b, std::size_t index) const {
    return column_of(a.words[index]).compare(a.record, b.record);
  }

  // How many of the record's first bytes a comparison may read, besides its words.
  [[nodiscard]] std::size_t compared_bytes(const Keyed& keyed) const;

 private:
  [[nodiscard]] const Column& column_of(Word last) const { return *columns_[last >> kWordBits]; }

  std::span<const std::unique_ptr<Column>> columns_;
  ByteOrder tail_;
  bool has_tail_ = true;
};

class Order : public WordOrder {
 public:
  static constexpr std::size_t kMaxColumns = 1000;

  Order() = default;
  Order(std::vector<std::unique_ptr<Column>> columns, Tail tail);

  // True if only identical records tie, so that stability cannot be seen.
  [[nodiscard]] bool is_total() const { return is_total_; }

  // Says that its first columns are the key, and that the rest only order the records that share
  // it.
  void set_key_columns(std::size_t count) { key_columns_ = count; }
  // The same for an order by bytes: the key is what `find` gives, the start of a record.
  using KeyFinder = std::function<std::string_view(std::string_view record)>;
  void set_key_bytes(KeyFinder find) { find_key_ = std::move(find); }
  // Says that no merge may be cut between records that share that key. Its bytes are whole words.
  void keep_keys_together() { keeps_keys_together_ = true; }
  // How many of a record's first words a cut may depend on.
  [[nodiscard]] std::size_t cutting_words(const Keyed& keyed) const;
  // The key where it is only the start of the order: as bytes, or else as a number of words.
  [[nodiscard]] std::optional<std::string_view> key_bytes(std::string_view record) const {
    return find_key_ ? std::optional(find_key_(record)) : std::nullopt;
  }
  [[nodiscard]] std::size_t key_words(const Keyed& keyed) const;
  // From scratch. Slack follows both.
  [[nodiscard]] bool has_same_key(std::string_view a, std::string_view b) const;

  // Runs loop(order) as a hot loop, with this order as a ByteOrder if it is one, and otherwise as a
  // WordOrder. Its copy cannot be changed by the loop's stores, and so stays in registers.
  template <typename Loop>
  auto specialize(Loop loop) const {
    if (has_columns()) return run_hot_loop([&] { return loop(WordOrder(*this)); });
    return run_hot_loop([&] { return loop(ByteOrder(tail())); });
  }

 private:
  std::vector<std::unique_ptr<Column>> owned_columns_;
  bool is_total_ = true;
  std::size_t key_columns_ = 0;  // 0 if all of the order is the key.
  KeyFinder find_key_;
  bool keeps_keys_together_ = false;
};

// Room for the words of one key at a time.
class KeyEncoder {
 public:
  explicit KeyEncoder(const Order& order) : order_(order), words_(order.max_encoded_words()) {}

  // The result lasts until the next call.
  Keyed operator()(std::string_view key) {
    return {key, {words_.data(), order_.encode(key, words_.data())}};
  }

 private:
  const Order& order_;
  std::vector<Word> words_;
};

}  // namespace spillway
