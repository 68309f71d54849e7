// Dictionaries and run-end encoding, whose rows refer to values that lie elsewhere.

#include "libsort/base/errors.h"
#include "libsort/formats/arrow/declared_order.h"
#include "libsort/formats/arrow/value_codec.h"

namespace spillway::columnar {
namespace {

// The greatest that the type holds, or a billion, which no batch needs more than.
std::size_t most_of(const Field& integers) {
  const std::size_t bits = 8 * integers.width - (integers.kind == Kind::signed_integer ? 1 : 0);
  return (std::size_t{1} << std::min<std::size_t>(bits, 30)) - 1;
}

[[gnu::noinline]] std::uint64_t measure_counted(const ValueCodec& codec, const ArrowArray& array,
                                                std::int64_t index) {
  const std::uint64_t size = codec.measure(array, index, 1);
  return count_bytes(size) + size;
}

[[gnu::noinline]] char* write_counted(const ValueCodec& codec, const ArrowArray& array,
                                      std::int64_t index, char* out) {
  return codec.write(array, index, 1, write_count(codec.measure(array, index, 1), out));
}

// A sort tears runs apart, so every row has its value, and equal neighbours are joined again.
class RunEndCodec final : public ValueCodec {
 public:
  explicit RunEndCodec(const Field& field) : ValueCodec(field) {}

  void end_input(BatchLimits& limits, bool is_in_list) override {
    limits.allow_values(most_of(field().children[0]), is_in_list);
    ValueCodec::end_input(limits, is_in_list);
  }
  [[nodiscard]] const std::vector<std::int64_t>* ranks() const override { return child(1).ranks(); }

 private:
  [[nodiscard]] std::uint64_t measure_values(const ArrowArray& array, std::int64_t at,
                                             std::int64_t count) const override {
    std::uint64_t size = 0;
    for (std::int64_t i = at; i < at + count; ++i)
      size += measure_counted(child(1), *array.children[1], run_at(field(), array, i));
    return size;
  }
  char* write_values(const ArrowArray& array, std::int64_t at, std::int64_t count,
                     char* out) const override {
    for (std::int64_t i = at; i < at + count; ++i)
      out = write_counted(child(1), *array.children[1], run_at(field(), array, i), out);
    return out;
  }
  const char* read_values(const char* in, std::int64_t count,
                          ArrayBuilder& builder) const override {
    ArrayBuilder& ends = builder.children[0];
    const std::size_t width = ends.field.width;
    for (std::int64_t end = builder.length + 1; end <= builder.length + count; ++end) {
      const std::string_view value = read_counted(in);
      if (ends.length == 0 || value != builder.scratch) {
        builder.scratch = value;
        child(1).read(value.data(), 1, builder.children[1]);
        ends.values.extend(width);
        ++ends.length;
      }
      store(ends.values.data() + ends.values.size() - width, end);
    }
    return in;
  }
};

// The dictionaries of all batches are joined into one, in their own order, and a row has its code
// there. So a dictionary that never changes comes back as it was. A value for which the memory or
// the type of the indices has no room stays in its rows, and then each batch of the result gets a
// dictionary of only the values that it has.
//
// The order of an ordered dictionary is data, so all of it is kept, beside the budget if need be.
class DictionaryCodec final : public ValueCodec {
 public:
  DictionaryCodec(const Field& field, std::size_t& room_bytes)
      : ValueCodec(field), room_bytes_(room_bytes) {}

  void begin_batch(const ArrowArray& array, std::int64_t rows) override {
    ValueCodec::begin_batch(array, rows);
    const ArrowArray& dictionary = *array.dictionary;
    marks_.assign(dictionary.length, kUnseen);
    if (is_ordered()) return merge_order(dictionary);
    // Small batches may all bring one large dictionary, and then only the entries in use are seen
    // to.
    if (table_.size() > 0 && dictionary.length > rows + 1024) return;
    for (std::int64_t entry = 0; entry < dictionary.length && !is_full_; ++entry)
      look_up(dictionary, entry);
  }

  void end_input(BatchLimits& limits, bool is_in_list) override {
    marks_ = std::vector<std::uint32_t>();
    if (has_values_in_rows_) return limits.allow_values(most_of(field()), is_in_list);
    ArrayBuilder builder(field().children[0]);
    const std::vector<std::uint32_t> codes = std::exchange(order_, {}).codes_in_order();
    indices_.resize(codes.size());
    for (std::uint32_t index = 0; index < table_.size(); ++index) {
      child(0).read(table_.at(is_ordered() ? codes[index] : index).data(), 1, builder);
      if (is_ordered()) indices_[codes[index]] = index;
    }
    whole_ = builder.finish();
    table_ = {};
  }

  void prepare(ArrayBuilder& builder) const override { builder.dictionary = whole_; }
  [[nodiscard]] const std::vector<std::int64_t>* ranks() const override {
    return is_ordered() ? &ranks_ : nullptr;
  }

  [[gnu::flatten]] void measure_column(const ArrowArray& array, std::int64_t first,
                                       std::span<std::uint64_t> sizes) const override {
    std::int64_t at = array.offset + first;
    for (std::uint64_t& size : sizes) size += measure_values(array, at++, 1);
  }
  [[gnu::flatten]] void write_column(const ArrowArray& array, std::int64_t first,
                                     std::span<char*> outs) const override {
    std::int64_t at = array.offset + first;
    for (char*& out : outs) out = write_values(array, at++, 1, out);
  }
  [[gnu::flatten]] void read_column(std::span<const char*> ins,
                                    ArrayBuilder& builder) const override {
    for (const char*& in : ins) in = read_values(in, 1, builder);
    builder.length += std::ssize(ins);
  }

 private:
  // A row has one of the first two, or kFirstCode more than its code.
  static constexpr std::uint32_t kNull = 0;
  static constexpr std::uint32_t kValueFollows = 1;
  static constexpr std::uint32_t kFirstCode = 2;
  static constexpr std::uint32_t kUnseen = UINT32_MAX;

  [[nodiscard]] bool is_ordered() const {
    return (field().flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0;
  }

  void merge_order(const ArrowArray& dictionary) {
    const std::size_t room_bytes = std::exchange(room_bytes_, SIZE_MAX);
    std::vector<std::uint32_t> codes(dictionary.length);
    for (std::int64_t entry = 0; entry < dictionary.length; ++entry) {
      look_up(dictionary, entry);
      codes[entry] = marks_[entry] - kFirstCode;
    }
    room_bytes_ = minus(room_bytes, SIZE_MAX - room_bytes_);
    if (is_full_ || !order_.merge(codes)) {
      throw Error(ErrorCode::bad_input,
                  "the ordered dictionaries of column " + in_quotes(field().name) +
                      (is_full_ ? " have more values than its indices can count"
                                : " do not agree on one order") +
                      "; give all batches the same dictionary, or cast the column to its values");
    }
    ranks_.assign(dictionary.offset, 0);
    for (const std::uint32_t code : codes) ranks_.push_back(order_.rank(code));
  }

  [[gnu::noinline]] void look_up(const ArrowArray& dictionary, std::int64_t entry) const {
    marks_[entry] = kValueFollows;
    const std::uint64_t size = child(0).measure(dictionary, entry, 1);
    // It is in the table, which may double, and later in the result's dictionary.
    const std::uint64_t cost = 3 * size + ValueTable::kBytesPerValue;
    std::optional<std::uint32_t> code;
    if (size <= longest_bytes_ || cost <= room_bytes_) {
      value_.resize(size);
      child(0).write(dictionary, entry, 1, value_.data());
      code = table_.find(value_);
    }
    if (!code && cost <= room_bytes_ && table_.size() <= most_of(field())) {
      code = table_.add(value_);
      room_bytes_ -= cost;
      longest_bytes_ = std::max(longest_bytes_, size);
    }
    if (code) marks_[entry] = kFirstCode + *code;
    is_full_ |= !code;
  }

  [[nodiscard]] std::uint64_t measure_values(const ArrowArray& array, std::int64_t at,
                                             std::int64_t count) const override {
    const Validity validity(array);
    std::uint64_t size = 0;
    for (std::int64_t i = at; i < at + count; ++i) {
      if (validity.is_null(i)) {
        ++size;
        continue;
      }
      const std::int64_t entry = entry_at(field(), array, i);
      if (marks_[entry] == kUnseen) look_up(*array.dictionary, entry);
      size += count_bytes(marks_[entry]);
      if (marks_[entry] != kValueFollows) continue;
      size += measure_counted(child(0), *array.dictionary, entry);
      has_values_in_rows_ = true;
    }
    return size;
  }
  char* write_values(const ArrowArray& array, std::int64_t at, std::int64_t count,
                     char* out) const override {
    const Validity validity(array);
    for (std::int64_t i = at; i < at + count; ++i) {
      const std::int64_t entry = validity.is_null(i) ? -1 : entry_at(field(), array, i);
      const std::uint32_t mark = entry < 0 ? kNull : marks_[entry];
      out = write_count(mark, out);
      if (mark == kValueFollows) out = write_counted(child(0), *array.dictionary, entry, out);
    }
    return out;
  }
  const char* read_values(const char* in, std::int64_t count,
                          ArrayBuilder& builder) const override {
    for (; count > 0; --count) {
      const std::uint64_t mark = read_count(in);
      std::uint64_t index = minus(mark, kFirstCode);
      if (has_values_in_rows_ && mark != kNull) {
        index =
            index_in_batch(mark == kValueFollows ? read_counted(in) : table_.at(index), builder);
      }
      if (!indices_.empty()) index = indices_[index];
      builder.values.push_integer(index, field().width);
    }
    return in;
  }

  [[gnu::noinline]] std::uint32_t index_in_batch(std::string_view value,
                                                 ArrayBuilder& builder) const {
    if (const std::optional<std::uint32_t> index = builder.table.find(value)) return *index;
    child(0).read(value.data(), 1, builder.children[0]);
    return builder.table.add(value);
  }

  // Measuring changes these. Writers read only the marks of entries that have been measured.
  std::size_t& room_bytes_;
  mutable ValueTable table_;
  mutable std::vector<std::uint32_t> marks_;  // For each entry of the batch's dictionary.
  mutable std::string value_;
  mutable std::uint64_t longest_bytes_ = 0;
  mutable bool is_full_ = false;
  mutable bool has_values_in_rows_ = false;

  // Only for an ordered dictionary.
  DeclaredOrder order_;
  std::vector<std::int64_t> ranks_;
  std::vector<std::uint32_t> indices_;  // After end_input(), each code's place in the result.

  std::shared_ptr<const ArrayData> whole_;  // After end_input(), unless rows have values.
};

}  // namespace

std::unique_ptr<ValueCodec> make_run_end_codec(const Field& field) {
  return std::make_unique<RunEndCodec>(field);
}

std::unique_ptr<ValueCodec> make_dictionary_codec(const Field& field, std::size_t& room_bytes) {
  return std::make_unique<DictionaryCodec>(field, room_bytes);
}

}  // namespace spillway::columnar
