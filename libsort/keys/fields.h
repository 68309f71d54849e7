// Finding fields in a line, and cells in a CSV record.
#pragma once

#include <bit>
#include <optional>
#include <vector>

#include "libsort/keys/key_spec.h"
#include "libsort/keys/key_type.h"
#include "libsort/keys/locale.h"

namespace spillway {

struct FieldSyntax {
  // Without one, a field is some blanks and the non-blanks after them.
  std::optional<char> separator;
  bool quoted = false;  // As in RFC 4180. Needs a separator.
  bool backslashes =
      false;  // Within quotes, \" is a quote and \\ a backslash, as MySQL writes them.
};

// Records must be followed by slack. Quoted fields need the locale only for keys.
class Fields {
 public:
  Fields(FieldSyntax syntax, LocalePointer locale) : syntax_(syntax), locale_(std::move(locale)) {}

  // The text of a GNU sort key. With quoting, a key within one field is taken from its cell.
  std::string_view key(std::string_view record, const KeySpec& spec, Scratch& scratch) const;

  // Whether near_key() may be asked for it: it is a few whole fields, without quotes.
  [[nodiscard]] bool may_be_near(const KeySpec& spec) const;
  // The same as key(), from one look at the start of the record. Nothing if that does not show it.
  [[nodiscard]] std::optional<std::string_view> near_key(std::string_view record,
                                                         const KeySpec& spec) const {
    std::uint64_t ends = 0;  // Of fields. Any past the record's end stand for that.
    if (const std::optional<char> separator = syntax_.separator) {
      ends =
          flag_bits<kNearBytes>(record.data(), [&](Vector bytes) { return bytes == *separator; });
    } else {
      const std::uint64_t blanks = flag_bits<kNearBytes>(record.data(), Locale::kFlagUsualBlanks);
      ends = blanks & ~blanks << 1;
    }
    ends |= ~std::uint64_t{0} << kNearBytes;
    std::size_t begin = 0;
    for (std::size_t field = 0; field < spec.start.field; ++field, ends &= ends - 1) {
      begin = std::countr_zero(ends) + (syntax_.separator ? 1 : 0);
    }
    std::size_t end = record.size();
    std::size_t furthest = begin;
    if (spec.end.field != KeySpec::kEndOfLine) {
      for (std::size_t field = spec.start.field; field < spec.end.field; ++field) ends &= ends - 1;
      furthest = end = std::min<std::size_t>(std::countr_zero(ends), end);
    }
    if (furthest >= kNearBytes) return std::nullopt;
    return std::string_view(record.data() + std::min(begin, end), record.data() + end);
  }

  // A field's value: without quotes, and without the CR of a CRLF. Empty if the record lacks it.
  std::string_view cell(std::string_view record, std::size_t field, Scratch& scratch) const;
  // Whether anything but separators and blanks follows the first `fields`. Needs a separator.
  [[nodiscard]] bool has_more_than(std::string_view record, std::size_t fields) const;
  [[nodiscard]] std::vector<std::string> cells(std::string_view record) const;

  // Gives the fields of a record as they are written, from the first. There is at least one.
  class Cursor {
   public:
    Cursor(const Fields& fields, std::string_view record);
    std::optional<std::string_view> next();

   private:
    const Fields& fields_;
    const char* at_;  // Null after the last.
    const char* end_;
  };

  // The cell that a field holds.
  std::string_view value_of(std::string_view field, Scratch& scratch) const;
  [[nodiscard]] bool is_quoted(std::string_view field) const;
  // True of a quoted field with text after its closing quote, as in "said "no".
  [[nodiscard]] bool outruns_quotes(std::string_view field) const;

  [[nodiscard]] const FieldSyntax& syntax() const { return syntax_; }

 private:
  static constexpr std::size_t kNearBytes = 48;

  [[nodiscard]] const char* field_end(const char* at, const char* end) const;
  [[nodiscard]] const char* skip_fields(const char* at, const char* end, std::size_t count) const;
  [[nodiscard]] const char* skip_many_fields(const char* at, const char* end,
                                             std::size_t count) const;
  [[nodiscard]] const char* move_within(const char* at, const char* end,
                                        const KeySpec::Position& position) const;

  FieldSyntax syntax_;
  LocalePointer locale_;
};

}  // namespace spillway
