// The text type of table columns, and the words that stand for no value in the other types.

#include <langinfo.h>
#include <map>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/cell_types.h"
#include "libsort/keys/locale.h"

namespace spillway {
namespace {

// Reads into the slack.
const char* skip_ascii(const char* at, const char* end) {
  return find_first(at, end, [](Vector bytes) { return (bytes & '\x80') != 0; });
}

// The length of the sequence of several bytes that starts `text`, or 0 if RFC 3629 has no such.
std::size_t utf8_sequence_bytes(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t size = std::countl_one(lead);
  if (lead < 0xc2 || lead > 0xf4 || size > text.size()) return 0;
  for (std::size_t i = 1; i < size; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
  }
  const auto second = static_cast<unsigned char>(text[1]);
  const bool is_overlong = (lead == 0xe0 && second < 0xa0) || (lead == 0xf0 && second < 0x90);
  const bool is_no_character = (lead == 0xed && second >= 0xa0) || (lead == 0xf4 && second >= 0x90);
  return is_overlong || is_no_character ? 0 : size;
}

Error not_utf8(std::string_view text, const char* fault) {
  constexpr std::string_view kHex = "0123456789abcdef";
  const auto byte = static_cast<unsigned char>(*fault);
  return {ErrorCode::bad_input,
          std::string("the byte 0x") + kHex[byte / 16] + kHex[byte % 16] + " after " +
              in_quotes({text.begin(), fault}) +
              " is not UTF-8, the encoding of the locale; convert the file, as with iconv -f "
              "WINDOWS-1252 -t UTF-8, or set LC_ALL=C to order by bytes"};
}

// strcoll() finds characters equal that it has no weights for.
class ExactCollation final : public KeyType {
 public:
  explicit ExactCollation(const LocalePointer& locale) : collated_(make_text_type(locale)) {}

  Word* encode(std::string_view text, Word* out) const override {
    return collated_->encode(text, out);
  }
  void encode_group(std::span<const std::string_view> texts, Word** ends) const override {
    collated_->encode_group(texts, ends);
  }
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    const int sign = collated_->compare(a, b);
    return sign != 0 ? sign : compare_bytes(a, b);
  }

 private:
  std::unique_ptr<KeyType> collated_;
};

// Copies text that needs no escape and no check, and returns the end of the copy. Otherwise null.
char* copy_plain_ascii(std::string_view text, char* out) {
  for (std::size_t at = 0; at < text.size(); at += sizeof(Vector)) {
    const auto bytes = load<Vector>(text.data() + at);
    if (first_set(bytes < 2) < std::min(text.size() - at, sizeof(Vector))) return nullptr;
    store(out + at, bytes);
  }
  return out + text.size();
}

class CellTextType final : public CellType {
 public:
  // In upper case, a character of two bytes may get a third.
  CellTextType(const LocalePointer& locale, bool folds_case)
      : CellType(folds_case ? 3 : 2),
        locale_(locale),
        is_utf8_(is_utf8_locale(*locale)),
        is_collated_(locale->has_collation_rules()),
        folds_case_(folds_case) {}

  char* put(std::string_view text, char* out) const override {
    char* const end = folds_case_ ? nullptr : copy_plain_ascii(text, out);
    if (end == nullptr) return put_any(text, out);
    *end = '\0';
    return is_collated_ ? end : end + 1;
  }

  std::size_t put_plain(std::span<const Cell> cells, std::span<char*> ends,
                        bool descending) const override {
    if (folds_case_ || is_collated_) return 0;
    return put_each(cells, ends, descending, [](const Cell& cell, char* out) -> char* {
      if (cell.kind != Cell::Kind::text || cell.text.empty()) return nullptr;
      char* end = copy_plain_ascii(cell.text, out);
      if (end != nullptr) *end++ = '\0';
      return end;
    });
  }

 private:
  [[gnu::noinline]] char* put_any(std::string_view text, char* out) const {
    if (is_utf8_) require_utf8(text);
    Scratch scratch;
    if (folds_case_) text = in_upper_case(text, scratch);
    return is_collated_ ? copy_exactly(out, text) : put_escaped(text, out);
  }

  std::string_view in_upper_case(std::string_view text, Scratch& scratch) const {
    char* const begin = scratch.reserve(2 * text.size());
    if (is_utf8_ && skip_ascii(text.begin(), text.end()) != text.end())
      return {begin, locale_->put_upper_case(text, begin)};
    std::ranges::transform(text, begin, [&](char byte) { return locale_->to_upper(byte); });
    return {begin, text.size()};
  }

  LocalePointer locale_;
  bool is_utf8_;
  bool is_collated_;
  bool folds_case_;
};

class EnumType final : public CellType {
 public:
  explicit EnumType(const std::vector<std::string>& levels) {
    for (const std::string& level : levels) ranks_.emplace(level, ranks_.size());
  }

  char* put(std::string_view text, char* out) const override {
    const auto found = ranks_.find(text);
    if (found == ranks_.end()) {
      throw Error(ErrorCode::bad_input,
                  in_quotes(text) +
                      " is none of the column's ordered categories; order the column as text");
    }
    store_big_endian(out, std::uint64_t{1} << 56 | found->second << 24);
    return out + 5;
  }

 private:
  std::map<std::string, std::uint64_t, std::less<>> ranks_;
};

class CellVersionType final : public CellType {
 public:
  CellVersionType() : CellType(8) {}

  char* put(std::string_view text, char* out) const override {
    Scratch scratch;
    return put_escaped(versions_->spell(text, scratch).bytes, out);
  }

 private:
  std::unique_ptr<SpelledType> versions_ = make_version_type();
};

// #DIV/0!, #NAME? and #N/A in any language, a column too narrow to show, and LibreOffice's Err:502.
bool is_spreadsheet_error(std::string_view cell) {
  if (cell.starts_with("Err:")) return true;
  if (!consume(cell, "#")) return false;
  return cell.ends_with('!') || cell.ends_with('?') || cell == "NV" || cell == "NA" ||
         (cell.find('/') != std::string_view::npos && !is_digit(cell[0])) ||
         cell.find_first_not_of('#') == std::string_view::npos;
}

}  // namespace

bool is_missing(std::string_view cell) {
  if (cell.empty()) return true;
  if (is_digit(cell[0]) || (cell.size() > 1 && is_digit(cell[1]))) {
    return consume(cell, "0000-00-00");  // MySQL's.
  }
  static constexpr std::string_view kWords[] = {
      "NA",         "N/A",    "N.A.", "<NA>",   "NaN",    "-NaN",    "NaT",    "NULL",
      "(null)",     "<null>", "None", "nil",    "\\N",    ".",       "..",     "...",
      "-",          "--",     "?",    "\u2013", "\u2014", "missing", "#Error", "#GETTING_DATA",
      kNoBreakSpace};
  return is_spreadsheet_error(cell) ||
         std::any_of(std::begin(kWords), std::end(kWords),
                     [&](std::string_view word) { return equal_ignoring_case(cell, word); });
}

bool is_nan(std::string_view cell) {
  consume(cell, "-");
  return equal_ignoring_case(cell, "nan");
}

bool is_utf8_locale(const Locale& locale) {
  return std::string_view(nl_langinfo_l(CODESET, locale.handle())) == "UTF-8";
}

void require_utf8(std::string_view text) {
  for (const char* at = skip_ascii(text.begin(), text.end()); at != text.end();) {
    const std::size_t size = (*at & 0x80) == 0 ? 1 : utf8_sequence_bytes({at, text.end()});
    if (size == 0) throw not_utf8(text, at);
    at += size;
  }
}

std::unique_ptr<KeyType> make_exact_text_type(const LocalePointer& locale) {
  if (!locale->has_collation_rules()) return make_text_type(locale);
  return std::make_unique<ExactCollation>(locale);
}

std::unique_ptr<CellType> make_cell_text_type(const LocalePointer& locale, bool folds_case) {
  return std::make_unique<CellTextType>(locale, folds_case);
}

std::unique_ptr<CellType> make_cell_version_type() { return std::make_unique<CellVersionType>(); }

// The two lowest bytes become 01 01 and 01 02, and the two highest fe 01 and fe 02.
std::unique_ptr<CellType> make_enum_type(const std::vector<std::string>& levels) {
  return std::make_unique<EnumType>(levels);
}

char* put_escaped(std::string_view bytes, char* out) {
  for (const char byte : bytes) {
    const auto value = static_cast<unsigned char>(byte);
    if (value < 0x02 || value > 0xfd) {
      *out++ = value < 0x02 ? '\x01' : '\xfe';
      *out++ = static_cast<char>(1 + value % 2);
    } else {
      *out++ = byte;
    }
  }
  *out = '\0';
  return out + 1;
}

}  // namespace spillway
