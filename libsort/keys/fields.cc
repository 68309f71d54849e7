#include "libsort/keys/fields.h"

#include <string>

#include "libsort/keys/locale.h"

namespace spillway {
namespace {

// The quote that opens the field at `at`, or `end`. People type spaces after their commas.
const char* opening_quote(const char* at, const char* end, char separator) {
  while (at != end && *at == ' ' && separator != ' ') ++at;
  return at != end && *at == '"' ? at : end;
}

const char* closing_quote(const char* opening, const char* end) {
  const char* at = find_byte(opening + 1, end, '"');
  while (end - at > 1 && at[1] == '"') at = find_byte(at + 2, end, '"');
  return at;
}

std::string_view without_return(std::string_view record) {
  return record.substr(0, record.size() - (record.ends_with('\r') ? 1 : 0));
}

}  // namespace

inline const char* Fields::field_end(const char* at, const char* end) const {
  if (!syntax_.separator) return locale_->find_blank(locale_->skip_blanks(at, end), end);
  if (syntax_.quoted) {
    const char* const quote = opening_quote(at, end, *syntax_.separator);
    if (quote != end) at = closing_quote(quote, end);
  }
  return find_byte(at, end, *syntax_.separator);
}

// Counts the ends of fields a vector at a time. A separator is passed, and a blank is not.
const char* Fields::skip_many_fields(const char* at, const char* end, std::size_t count) const {
  constexpr std::size_t kStepBytes = 32;
  const std::optional<char> separator = syntax_.separator;
  std::uint64_t was_blank = 1;
  for (; at < end; at += kStepBytes) {
    std::uint64_t ends = 0;
    if (separator) {
      ends = flag_bits<kStepBytes>(at, [&](Vector bytes) { return bytes == *separator; });
    } else {
      const std::uint64_t blanks = flag_bits<kStepBytes>(at, Locale::kFlagUsualBlanks);
      ends = blanks & ~(blanks << 1 | was_blank);
      was_blank = blanks >> (kStepBytes - 1);
    }
    if (const std::size_t found = std::popcount(ends); found < count) {
      count -= found;
      continue;
    }
    for (; count > 1; --count) ends &= ends - 1;
    return std::min(at + std::countr_zero(ends) + (separator ? 1 : 0), end);
  }
  return end;
}

inline const char* Fields::skip_fields(const char* at, const char* end, std::size_t count) const {
  constexpr std::size_t kManyFields = 4;
  if (count >= kManyFields && !syntax_.quoted && !locale_->has_other_blanks()) {
    return skip_many_fields(at, end, count);
  }
  for (; count > 0 && at != end; --count) {
    at = field_end(at, end);
    if (syntax_.separator && at != end) ++at;
  }
  return at;
}

// An offset may run past its field, but not past the record.
inline const char* Fields::move_within(const char* at, const char* end,
                                       const KeySpec::Position& position) const {
  if (position.skips_blanks) at = locale_->skip_blanks(at, end);
  return at + std::min<std::size_t>(position.offset, end - at);
}

std::string_view Fields::key(std::string_view record, const KeySpec& spec, Scratch& scratch) const {
  if (syntax_.quoted) [[unlikely]] {
    if (spec.start.field == spec.end.field) {
      const std::string_view value = cell(record, spec.start.field, scratch);
      const char* const begin = move_within(value.begin(), value.end(), spec.start);
      if (spec.end.offset == 0) return {begin, value.end()};
      return {begin, std::max(begin, move_within(value.begin(), value.end(), spec.end))};
    }
    record = without_return(record);
  }

  const char* const end = record.end();
  const char* const first = skip_fields(record.begin(), end, spec.start.field);
  const char* const begin = move_within(first, end, spec.start);
  if (spec.end.field == KeySpec::kEndOfLine) return {begin, end};
  const char* const last = spec.end.field >= spec.start.field
                               ? skip_fields(first, end, spec.end.field - spec.start.field)
                               : skip_fields(record.begin(), end, spec.end.field);
  return {begin, std::max(begin, spec.end.offset == 0 ? field_end(last, end)
                                                      : move_within(last, end, spec.end))};
}

bool Fields::may_be_near(const KeySpec& spec) const {
  const std::size_t last =
      spec.end.field == KeySpec::kEndOfLine ? spec.start.field : spec.end.field;
  return !syntax_.quoted && !locale_->has_other_blanks() && spec.start.offset == 0 &&
         spec.end.offset == 0 && !spec.start.skips_blanks && spec.start.field <= last &&
         last < 64 - kNearBytes;
}

std::string_view Fields::cell(std::string_view record, std::size_t field, Scratch& scratch) const {
  record = without_return(record);
  const char* const begin = skip_fields(record.begin(), record.end(), field);
  return value_of({begin, field_end(begin, record.end())}, scratch);
}

bool Fields::has_more_than(std::string_view record, std::size_t fields) const {
  return std::any_of(
      skip_fields(record.begin(), record.end(), fields), record.end(), [&](char byte) {
        return byte != syntax_.separator && byte != ' ' && byte != '\r' && byte != '"';
      });
}

std::vector<std::string> Fields::cells(std::string_view record) const {
  record = without_return(record);
  std::vector<std::string> values;
  for (const char* at = record.begin();;) {
    const char* const end = field_end(at, record.end());
    Scratch scratch;
    values.emplace_back(value_of({at, end}, scratch));
    if (end == record.end()) return values;
    at = syntax_.separator ? end + 1 : end;
  }
}

std::string_view Fields::value_of(std::string_view field, Scratch& scratch) const {
  if (!syntax_.separator) return locale_->skip_blanks(field);
  const char* const end = field.end();
  const char* const quote =
      syntax_.quoted ? opening_quote(field.begin(), end, *syntax_.separator) : end;
  if (quote == end) return field;
  if (find_byte(quote + 1, end, '"') == end - 1) return {quote + 1, end - 1};

  // Doubled quotes become single, and whatever follows the closing quote is kept.
  const char* const closing = closing_quote(quote, end);
  char* const begin = scratch.reserve(field.size());
  char* out = begin;
  for (const char* at = quote + 1; at < closing; at += *at == '"' ? 2 : 1) *out++ = *at;
  return {begin, std::copy(std::min(closing + 1, end), end, out)};
}

}  // namespace spillway
