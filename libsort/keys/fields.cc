#include "libsort/keys/fields.h"

#include <bit>
#include <string>
#include <utility>

#include "libsort/base/instruction_set.h"
#include "libsort/base/text.h"
#include "libsort/keys/locale.h"
#include "libsort/keys/separator_scanner.h"

namespace spillway {
namespace {

// The quote that opens the field at `at`, or `end`. People type spaces after their commas.
const char* opening_quote(const char* at, const char* end, char separator) {
  while (at != end && *at == ' ' && separator != ' ') ++at;
  return at != end && *at == '"' ? at : end;
}

// Whether the byte at `at`, within quotes, only says that the next one is data.
bool is_escape(const char* at, const char* end, bool backslashes) {
  if (end - at < 2) return false;
  return at[0] == '"' ? at[1] == '"'
                      : backslashes && at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
}

[[gnu::noinline]] const char* closing_quote_among_backslashes(const char* opening,
                                                              const char* end) {
  const char* at = opening + 1;
  for (; at != end; ++at) {
    if (is_escape(at, end, true)) {
      ++at;
    } else if (*at == '"') {
      break;
    }
  }
  return at;
}

inline const char* closing_quote(const char* opening, const char* end, bool backslashes) {
  if (backslashes) [[unlikely]] {
    return closing_quote_among_backslashes(opening, end);
  }
  const char* at = find_byte(opening + 1, end, '"');
  while (end - at > 1 && at[1] == '"') at = find_byte(at + 2, end, '"');
  return at;
}

// A CRLF that went through a text stream on Windows has two.
std::string_view without_return(std::string_view record) {
  while (record.ends_with('\r')) record.remove_suffix(1);
  return record;
}

// Most keys lie within so many first bytes of their records, and one look at those finds them.
constexpr std::size_t kNearBytes = 48;

// One bit for each byte among those that ends a field.
inline std::uint64_t near_field_ends(const char* record, std::optional<char> separator) {
  if (separator) {
    return flag_bits<kNearBytes>(record, [&](Vector bytes) { return bytes == *separator; });
  }
  const std::uint64_t blanks = flag_bits<kNearBytes>(record, Locale::kFlagUsualBlanks);
  return blanks & ~blanks << 1;
}

// The whole fields from `first` to `last`, or a null view if they are not near: an optional would
// pass through memory. Any of `ends` past the record's end stand for that.
inline std::string_view near_key(std::string_view record, std::uint64_t ends, std::size_t first,
                                 std::size_t last, bool has_separator) {
  ends |= ~std::uint64_t{0} << kNearBytes;
  std::size_t begin = 0;
  for (std::size_t field = 0; field < first; ++field, ends &= ends - 1) {
    begin = std::countr_zero(ends) + (has_separator ? 1 : 0);
  }
  std::size_t end = record.size();
  std::size_t furthest = begin;
  if (last != KeySpec::kEndOfLine) {
    for (std::size_t field = first; field < last; ++field) ends &= ends - 1;
    furthest = end = std::min<std::size_t>(std::countr_zero(ends), end);
  }
  if (furthest >= kNearBytes) return {};
  return {record.data() + std::min(begin, end), record.data() + end};
}

// A field as it is written, or a null view if only a walk over the fields can tell.
std::string_view find_field(std::string_view record, std::size_t field, char separator) {
  SeparatorScanner scanner(record, separator, true);
  std::size_t begin = 0;
  for (std::size_t at = 0; at < record.size(); at += SeparatorScanner::kBlockBytes) {
    std::uint64_t separators = scanner.scan(at);
    if (scanner.has_loose_quote()) return {};
    for (; separators != 0; separators &= separators - 1, --field) {
      const std::size_t end = at + std::countr_zero(separators);
      if (field == 0) return {record.data() + begin, end - begin};
      begin = end + 1;
    }
  }
  return record.substr(field == 0 ? begin : record.size());
}

}  // namespace

inline const char* Fields::field_end(const char* at, const char* end) const {
  if (!syntax_.separator) return locale_->find_blank(locale_->skip_blanks(at, end), end);
  if (syntax_.quoted) {
    const char* const quote = opening_quote(at, end, *syntax_.separator);
    if (quote != end) at = closing_quote(quote, end, syntax_.backslashes);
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

[[gnu::noinline]] std::string_view Fields::key(std::string_view record, const KeySpec& spec,
                                               Scratch& scratch) const {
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

// Whether it is a few whole fields.
bool Fields::may_be_near(const KeySpec& spec) const {
  const std::size_t last =
      spec.end.field == KeySpec::kEndOfLine ? spec.start.field : spec.end.field;
  return !locale_->has_other_blanks() && spec.start.offset == 0 && spec.end.offset == 0 &&
         !spec.start.skips_blanks && spec.start.field <= last && last < 64 - kNearBytes;
}

void Fields::find_keys(std::span<const std::string_view> records, const KeySpec& spec,
                       std::string_view* keys) const {
  Scratch unused;
  if (!may_be_near(spec)) {
    for (std::size_t i = 0; i < records.size(); ++i) keys[i] = key(records[i], spec, unused);
    return;
  }
  run_hot_loop([&] {
    const std::optional<char> separator = syntax_.separator;
    const std::size_t first = spec.start.field;
    const std::size_t last = spec.end.field;
    std::array<std::uint64_t, kMaxGroupRecords> ends;
    for (std::size_t i = 0; i < records.size(); ++i) {
      ends[i] = near_field_ends(records[i].data(), separator);
    }
    for (std::size_t i = 0; i < records.size(); ++i) {
      keys[i] = near_key(records[i], ends[i], first, last, separator.has_value());
      if (keys[i].data() == nullptr) keys[i] = key(records[i], spec, unused);
    }
  });
}

std::string_view Fields::cell(std::string_view record, std::size_t field, Scratch& scratch) const {
  record = without_return(record);
  if (syntax_.separator && (!syntax_.quoted || field == 0) && field < 64 - kNearBytes) {
    const auto near =
        near_key(record, near_field_ends(record.data(), syntax_.separator), field, field, true);
    if (near.data() != nullptr && !is_quoted(near)) return near;
  } else if (syntax_.quoted && !syntax_.backslashes) {
    const std::string_view found = find_field(record, field, *syntax_.separator);
    if (found.data() != nullptr) return value_of(found, scratch);
  }
  const char* const begin = skip_fields(record.begin(), record.end(), field);
  return value_of({begin, field_end(begin, record.end())}, scratch);
}

std::size_t Fields::split(std::string_view record, std::span<std::string_view> fields) const {
  if (!syntax_.separator || syntax_.backslashes || syntax_.has_more_lines) return 0;
  record = without_return(record);
  return run_hot_loop([&]() -> std::size_t {
    SeparatorScanner scanner(record, *syntax_.separator, syntax_.quoted);
    std::size_t count = 0;
    const char* begin = record.data();
    for (std::size_t at = 0; at < record.size(); at += SeparatorScanner::kBlockBytes) {
      std::uint64_t separators = scanner.scan(at);
      for (; separators != 0 && count < fields.size(); separators &= separators - 1) {
        const char* const end = record.data() + at + std::countr_zero(separators);
        fields[count++] = {std::exchange(begin, end + 1), end};
      }
      count += std::popcount(separators);
    }
    for (std::size_t i = count; i < fields.size(); ++i) {
      fields[i] = {std::exchange(begin, record.end()), record.end()};
    }
    return scanner.has_loose_quote() ? 0 : count + 1;
  });
}

std::string_view Fields::joined_cells(std::string_view record, FieldRange range,
                                      Scratch& scratch) const {
  char* const begin = scratch.reserve(record.size() + 1);
  char* out = begin;
  Scratch unquoted;
  Cursor cursor(*this, {skip_fields(record.begin(), record.end(), range.first), record.end()});
  for (std::size_t number = range.first; number <= range.last; ++number) {
    const std::optional<std::string_view> field = cursor.next();
    if (!field) break;
    if (number > range.first) *out++ = ' ';
    out = copy_exactly(out, value_of(*field, unquoted));
  }
  return {begin, out};
}

bool Fields::has_more_than(std::string_view record, std::size_t fields) const {
  return std::any_of(
      skip_fields(record.begin(), record.end(), fields), record.end(), [&](char byte) {
        return byte != syntax_.separator && byte != ' ' && byte != '\r' && byte != '"';
      });
}

bool Fields::is_empty(std::string_view record) const {
  return std::all_of(record.begin(), record.end(), [&](char byte) {
    return byte == syntax_.separator || byte == ' ' || byte == '\t' || byte == '\r' ||
           (byte == '"' && syntax_.quoted);
  });
}

bool Fields::has_only_empty_cells(std::string_view record) const {
  if (!is_empty(record)) return false;
  if (is_line_of_spaces(record)) return true;
  Scratch scratch;
  for (Cursor cursor(*this, record); const auto field = cursor.next();) {
    if (!value_of(*field, scratch).empty()) return false;
  }
  return true;
}

void Fields::append_field(std::string_view cell, std::string& row) const {
  const auto needs_quotes = [&](char byte) {
    return byte == syntax_.separator || byte == '"' || byte == '\r' || byte == '\n';
  };
  if (!syntax_.quoted || std::ranges::none_of(cell, needs_quotes)) {
    row += cell;
    return;
  }
  row += '"';
  for (const char byte : cell) {
    if (byte == '"' || (byte == '\\' && syntax_.backslashes)) row += byte;
    row += byte;
  }
  row += '"';
}

void Fields::append_in_width(std::string_view record, std::size_t width, const Fields& output,
                             std::string& row) const {
  if (output.syntax_.separator != syntax_.separator) {
    Scratch scratch;
    return output.append_field(cell(record, 0, scratch), row);
  }
  record = without_return(record);
  if (split(record, {}) == width) {
    row += record;
    return;
  }
  std::size_t count = 0;
  const char* end = record.begin();
  for (Cursor cursor(*this, record); const auto field = cursor.next(); ++count) {
    if (count < width || !is_empty(*field)) end = field->end();
  }
  row.append(record.begin(), end);
  if (syntax_.separator) row.append(minus(width, count), *syntax_.separator);
}

std::vector<std::string> Fields::cells(std::string_view record) const {
  std::vector<std::string> values;
  Scratch scratch;
  for (Cursor cursor(*this, record); const auto field = cursor.next();) {
    values.emplace_back(value_of(*field, scratch));
  }
  return values;
}

Fields::Cursor::Cursor(const Fields& fields, std::string_view record)
    : fields_(fields), at_(record.begin()), end_(without_return(record).end()) {}

std::optional<std::string_view> Fields::Cursor::next() {
  if (at_ == nullptr) return std::nullopt;
  const std::string_view field(at_, fields_.field_end(at_, end_));
  at_ = field.end() == end_ ? nullptr : field.end() + (fields_.syntax_.separator ? 1 : 0);
  return field;
}

bool Fields::is_quoted(std::string_view field) const {
  return syntax_.quoted && syntax_.separator &&
         opening_quote(field.begin(), field.end(), *syntax_.separator) != field.end();
}

bool Fields::outruns_quotes(std::string_view field) const {
  field = trim(field);
  return is_quoted(field) &&
         closing_quote(field.begin(), field.end(), syntax_.backslashes) != field.end() - 1;
}

std::string_view Fields::value_of(std::string_view field, Scratch& scratch) const {
  if (!syntax_.separator) return locale_->skip_blanks(field);
  const char* const end = field.end();
  const char* const quote =
      syntax_.quoted ? opening_quote(field.begin(), end, *syntax_.separator) : end;
  if (quote == end) return field;
  if (find_byte(quote + 1, end, '"') == end - 1 && !syntax_.backslashes)
    return {quote + 1, end - 1};

  // Escapes are dropped, and whatever follows the closing quote is kept.
  const char* const closing = closing_quote(quote, end, syntax_.backslashes);
  char* const begin = scratch.reserve(field.size());
  char* out = begin;
  for (const char* at = quote + 1; at < closing; ++at) {
    if (is_escape(at, end, syntax_.backslashes)) ++at;
    *out++ = *at;
  }
  return {begin, std::copy(std::min(closing + 1, end), end, out)};
}

}  // namespace spillway
