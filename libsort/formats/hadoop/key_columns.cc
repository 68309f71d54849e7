#include "libsort/formats/hadoop/key_columns.h"

namespace spillway {
namespace {

class TypedColumn final : public Column {
 public:
  TypedColumn(DataType type, bool descending) : type_(std::move(type)), descending_(descending) {}

  Word* encode(std::string_view key, Word* out) const override {
    std::array<char, sizeof(std::uint64_t) + kSlackBytes> padded{};
    if (!type_.is_byte_string()) {
      std::string bytes;  // No more than eight, so nothing is allocated.
      type_.encode(key, bytes);
      key = {padded.data(), copy_exactly(padded.data(), bytes)};
    }
    Word* const end = put_words(key, out);
    if (descending_) complement(out, end);
    return end;
  }
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return descending_ ? type_.compare(b, a) : type_.compare(a, b);
  }

 private:
  const DataType type_;
  const bool descending_;
};

// Without a prefix it offers no bytes, so every comparison is a call.
class ComparatorColumn final : public Column {
 public:
  ComparatorColumn(RawComparator comparator, KeyPrefixFunction prefix)
      : comparator_(std::move(comparator)), prefix_(std::move(prefix)) {}

  Word* encode(std::string_view key, Word* out) const override {
    std::uint64_t prefix = 0;
    if (prefix_) {
      prefix = prefix_(key);
      *out++ = make_word(prefix >> 24, sizeof prefix);
    }
    *out = make_word((prefix & 0xff'ffff) << 16, 0) | kInexact;
    return out + 1;
  }
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return three_way(comparator_(a, b), 0);
  }

 private:
  const RawComparator comparator_;
  const KeyPrefixFunction prefix_;
};

Columns one(std::unique_ptr<Column> column) {
  Columns columns;
  columns.push_back(std::move(column));
  return columns;
}

}  // namespace

Columns columns_of_type(const DataType& type, bool descending) {
  if (type.is_byte_string() && !descending) return {};
  return one(std::make_unique<TypedColumn>(type, descending));
}

Columns columns_of_comparator(RawComparator comparator, KeyPrefixFunction prefix) {
  if (!comparator) return {};
  return one(std::make_unique<ComparatorColumn>(std::move(comparator), std::move(prefix)));
}

}  // namespace spillway
