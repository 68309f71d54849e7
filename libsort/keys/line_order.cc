#include "libsort/keys/line_order.h"

#include <cctype>

#include <spillway/error.h>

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
        fields_(ordering.syntax, ordering.locale),
        type_(std::move(type)),
        descending_(spec.letters.has('r')) {
    if (spec.letters.has_any("dfi")) filter_.emplace(spec.letters, *ordering.locale);
    is_plain_line_ = spec.start.field == 0 && spec.start.offset == 0 &&
                     spec.end.field == KeySpec::kEndOfLine && !spec.letters.has_any("bdfir") &&
                     !ordering.syntax.quoted;
    may_be_near_ = !filter_ && fields_.may_be_near(spec);
  }

  Word* encode(std::string_view record, Word* out) const override {
    if (is_plain_line_) return type_->encode(record, out);
    const std::optional<std::string_view> near =
        may_be_near_ ? fields_.near_key(record, spec_) : std::nullopt;
    Word* const end = near ? type_->encode(*near, out) : find_and_encode(record, out);
    if (descending_) complement(out, end);
    return end;
  }

  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    if (is_plain_line_) return type_->compare(a, b);
    Room room_a;
    Room room_b;
    const int sign = type_->compare(text(a, room_a), text(b, room_b));
    return descending_ ? -sign : sign;
  }

 private:
  struct Room {
    Scratch unquoted;
    Scratch filtered;
  };

  [[gnu::noinline]] Word* find_and_encode(std::string_view record, Word* out) const {
    Room room;
    return type_->encode(text(record, room), out);
  }

  std::string_view text(std::string_view record, Room& room) const {
    const std::string_view key = fields_.key(record, spec_, room.unquoted);
    return filter_ ? filter_->apply(key, room.filtered) : key;
  }

  KeySpec spec_;
  Fields fields_;
  std::optional<ByteFilter> filter_;
  TypePointer type_;
  bool descending_;
  bool may_be_near_;
  bool is_plain_line_;  // The key is the record as it is.
};

using Columns = std::vector<std::unique_ptr<Column>>;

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
    std::array<Word, kMaxColumnWords> x;
    std::array<Word, kMaxColumnWords> y;
    for (const std::unique_ptr<Column>& column : columns_) {
      Word* const x_end = column->encode(a, x.data());
      Word* const y_end = column->encode(b, y.data());
      const auto [at_x, at_y] = std::mismatch(x.data(), x_end, y.data(), y_end);
      if (at_x != x_end) return three_way(*at_x, *at_y);  // No column is a prefix of another.
      if ((x_end[-1] & kInexact) == 0) continue;
      if (const int sign = column->compare(a, b); sign != 0) return sign;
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
    if (!type && !text_type_) text_type_ = make_text_type(ordering_.locale);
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

std::vector<std::unique_ptr<Column>> compile_keys(const LineOrdering& ordering) {
  return ColumnMaker(ordering).make_keys();
}

Order compile(const LineOrdering& ordering, const ColumnWrapper& wrap_first) {
  ColumnMaker maker(ordering);
  Columns columns = maker.make_keys();
  defer_late_keys(columns);
  if (wrap_first && !columns.empty()) columns[0] = wrap_first(std::move(columns[0]));
  const bool descending = ordering.global_letters.has('r');
  if (!columns.empty() && !ordering.last_resort) return {std::move(columns), {Tail::Extent::none}};
  if (!ordering.locale->has_collation_rules()) {
    return {std::move(columns), {.descending = descending}};
  }
  KeySpec whole_line;
  if (descending) whole_line.letters.add('r');
  columns.push_back(maker.make(whole_line));
  return {std::move(columns), {Tail::Extent::none}};
}

}  // namespace spillway
