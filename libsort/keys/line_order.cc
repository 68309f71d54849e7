#include "libsort/keys/line_order.h"

#include <cctype>

#include <spillway/error.h>
#include <limits>

#include "libsort/keys/key_prefix.h"
#include "libsort/keys/locale.h"

namespace spillway {
namespace {

// -d, -i and -f, which drop and change single bytes.
class ByteFilter {
 public:
  ByteFilter(KeyLetters letters, const Locale& locale) : drops_(letters.has_any("di")) {
    for (int value = 0; value < 256; ++value) {
      const auto byte = static_cast<char>(value);
      replacement_[value] = letters.has('f') ? locale.to_upper(byte) : byte;
      kept_[value] = letters.has('d') ? locale.is_blank(byte) || isalnum_l(value, locale.handle())
                                      : isprint_l(value, locale.handle()) != 0;
    }
  }

  std::string_view apply(std::string_view text, Scratch& scratch) const {
    char* const begin = scratch.reserve(text.size());
    char* out = begin;
    if (drops_) {
      for (const char byte : text) {
        *out = replacement_[static_cast<unsigned char>(byte)];
        out += kept_[static_cast<unsigned char>(byte)] ? 1 : 0;
      }
    } else {
      for (const char byte : text) *out++ = replacement_[static_cast<unsigned char>(byte)];
    }
    return {begin, out};
  }

 private:
  bool drops_;
  std::array<char, 256> replacement_{};
  std::array<bool, 256> kept_{};
};

using TypePointer = std::shared_ptr<const KeyType>;

class KeyColumn final : public Column {
 public:
  KeyColumn(const KeySpec& spec, const LineOrdering& ordering, TypePointer type)
      : spec_(spec),
        fields_(ordering.separator, ordering.locale),
        type_(std::move(type)),
        descending_(spec.letters.has('r')) {
    if (spec.letters.has_any("dfi")) filter_.emplace(spec.letters, *ordering.locale);
    is_whole_line_ = spec.start.field == 0 && spec.start.offset == 0 &&
                     spec.end.field == KeySpec::kEndOfLine && !spec.letters.has_any("bdfi");
  }

  Word* encode(std::string_view record, Word* out) const override {
    Scratch room;
    Word* const end = type_->encode(text(record, room), out);
    if (descending_) complement(out, end);
    return end;
  }

  void encode_group(std::span<const std::string_view> records, Word** ends) const override {
    // A filter rewrites its keys, which takes room for each.
    if (filter_) return Column::encode_group(records, ends);
    std::array<std::string_view, kMaxGroupRecords> keys;
    if (!is_whole_line_) fields_.find_keys(records, spec_, keys.data());
    std::array<Word*, kMaxGroupRecords> begins;
    if (descending_) std::copy_n(ends, records.size(), begins.begin());
    type_->encode_group(is_whole_line_ ? records : std::span(keys.data(), records.size()), ends);
    for (std::size_t i = 0; descending_ && i < records.size(); ++i) complement(begins[i], ends[i]);
  }

  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    Scratch room_a;
    Scratch room_b;
    const int sign = type_->compare(text(a, room_a), text(b, room_b));
    return descending_ ? -sign : sign;
  }

 private:
  std::string_view text(std::string_view record, Scratch& room) const {
    if (is_whole_line_) return record;
    const std::string_view key = fields_.key(record, spec_);
    return filter_ ? filter_->apply(key, room) : key;
  }

  KeySpec spec_;
  Fields fields_;
  std::optional<ByteFilter> filter_;
  TypePointer type_;
  bool descending_;
  bool is_whole_line_;  // The key is the record as it is.
};

// Keys that are only looked at when all before them tie, since encoding hundreds of keys for each
// record costs more than the few comparisons that reach them.
class LateKeys final : public Column {
 public:
  explicit LateKeys(Columns columns) : columns_(std::move(columns)) {}

  Word* encode(std::string_view /*record*/, Word* out) const override {
    *out = make_word(0, 0) | kInexact;
    return out + 1;
  }

  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    if (a == b) return 0;
    for (const std::unique_ptr<Column>& column : columns_) {
      if (const int sign = compare_by(*column, a, b); sign != 0) return sign;
    }
    return 0;
  }

 private:
  Columns columns_;
};

// The early keys fill a KeyPrefix, so the words that a run's index stores are always theirs.
void defer_late_keys(Columns& columns) {
  constexpr std::size_t kEarlyKeys = KeyPrefix::kMaxWords;
  if (columns.size() <= kEarlyKeys + 1) return;
  Columns late(std::make_move_iterator(columns.begin() + kEarlyKeys),
               std::make_move_iterator(columns.end()));
  columns.resize(kEarlyKeys);
  columns.push_back(std::make_unique<LateKeys>(std::move(late)));
}

// Null for plain text.
TypePointer special_type(KeyLetters letters, const LineOrdering& ordering) {
  if (letters.has('n')) return make_numeric_type(ordering.locale);
  if (letters.has('g')) return make_general_numeric_type(ordering.locale);
  if (letters.has('h')) return make_human_numeric_type(ordering.locale);
  if (letters.has('M')) return make_month_type(ordering.locale);
  if (letters.has('R')) return make_random_type(ordering.locale, ordering.salt);
  if (letters.has('V')) return make_version_type();
  return nullptr;
}

class ColumnMaker {
 public:
  explicit ColumnMaker(const LineOrdering& ordering) : ordering_(ordering) {}

  std::unique_ptr<Column> make(const KeySpec& key) {
    const TypePointer type = special_type(key.letters, ordering_);
    if (!type && !text_type_) {
      text_type_ = ordering_.tells_texts_apart ? make_exact_text_type(ordering_.locale)
                                               : make_text_type(ordering_.locale);
    }
    return std::make_unique<KeyColumn>(key, ordering_, type ? type : text_type_);
  }

  std::vector<std::unique_ptr<Column>> make_keys() {
    std::vector<std::unique_ptr<Column>> columns;
    for (const KeySpec& key : ordering_.effective_keys()) columns.push_back(make(key));
    return columns;
  }

 private:
  const LineOrdering& ordering_;
  TypePointer text_type_;  // Shared, since a collating one learns weights as it goes.
};

void check_letters(KeyLetters letters) {
  int types = letters.has_any("diRV") ? 1 : 0;
  for (const char letter : {'g', 'h', 'M', 'n'}) types += letters.has(letter) ? 1 : 0;
  if (types <= 1) return;
  std::string conflict = letters.text();
  std::erase_if(conflict, [](char letter) { return letter == 'b' || letter == 'r'; });
  throw Error(ErrorCode::invalid_argument, "options '-" + conflict + "' are incompatible");
}

}  // namespace

std::vector<KeySpec> LineOrdering::effective_keys() const {
  std::vector<KeySpec> effective = keys;
  if (keys.empty() && global_letters.has_any("bdfghiMnRV")) effective.emplace_back();
  for (KeySpec& key : effective) {
    if (!key.letters.has_any(KeyLetters::kAll)) {
      key.letters = global_letters;
      key.start.skips_blanks = key.end.skips_blanks = global_letters.has('b');
    }
    check_letters(key.letters);
  }
  return effective;
}

// The first key must be all of such a line. -g reads it exactly only into a long double of 64 bits.
std::optional<bool> LineOrdering::integer_direction() const {
  const std::vector<KeySpec> effective = effective_keys();
  if (effective.empty() || (separator && (is_digit(*separator) || separator == '-')))
    return std::nullopt;
  const KeySpec& key = effective.front();
  const bool is_numeric =
      key.letters.has_any(std::numeric_limits<long double>::digits >= 64 ? "ghn" : "hn");
  if (!is_numeric || key.start.field != 0 || key.start.offset != 0 || key.end.offset != 0)
    return std::nullopt;
  return key.letters.has('r');
}

std::vector<std::unique_ptr<Column>> compile_keys(const LineOrdering& ordering) {
  return ColumnMaker(ordering).make_keys();
}

Order compile(const LineOrdering& ordering) {
  ColumnMaker maker(ordering);
  Columns columns = maker.make_keys();
  defer_late_keys(columns);

  const bool descending = ordering.global_letters.has('r');
  const std::size_t keys = columns.size();
  Tail tail{Tail::Extent::none};
  if (keys == 0 || ordering.last_resort) {
    if (ordering.locale->has_collation_rules()) {
      KeySpec whole_line;
      if (descending) whole_line.letters.add('r');
      columns.push_back(maker.make(whole_line));
    } else {
      tail = {.descending = descending};
    }
  }
  Order order(std::move(columns), tail);
  order.set_key_columns(keys);
  return order;
}

}  // namespace spillway
