#include "libsort/keys/fields.h"

#include <bit>
#include <string>
#include <utility>

#include "libsort/base/instruction_set.h"
#include "libsort/keys/locale.h"

namespace spillway {
namespace {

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

}  // namespace

inline const char* Fields::field_end(const char* at, const char* end) const {
  if (!separator_) return locale_->find_blank(locale_->skip_blanks(at, end), end);
  return find_byte(at, end, *separator_);
}

// Counts the ends of fields a vector at a time. A separator is passed, and a blank is not.
const char* Fields::skip_many_fields(const char* at, const char* end, std::size_t count) const {
  constexpr std::size_t kStepBytes = 32;
  const std::optional<char> separator = separator_;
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
  if (count >= kManyFields && !locale_->has_other_blanks()) {
    return skip_many_fields(at, end, count);
  }
  for (; count > 0 && at != end; --count) {
    at = field_end(at, end);
    if (separator_ && at != end) ++at;
  }
  return at;
}

[[gnu::noinline]] std::string_view Fields::key(std::string_view record, const KeySpec& spec) const {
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
  if (!may_be_near(spec)) {
    for (std::size_t i = 0; i < records.size(); ++i) keys[i] = key(records[i], spec);
    return;
  }
  run_hot_loop([&] {
    const std::optional<char> separator = separator_;
    const std::size_t first = spec.start.field;
    const std::size_t last = spec.end.field;
    std::array<std::uint64_t, kMaxGroupRecords> ends;
    for (std::size_t i = 0; i < records.size(); ++i) {
      ends[i] = near_field_ends(records[i].data(), separator);
    }
    for (std::size_t i = 0; i < records.size(); ++i) {
      keys[i] = near_key(records[i], ends[i], first, last, separator.has_value());
      if (keys[i].data() == nullptr) keys[i] = key(records[i], spec);
    }
  });
}

}  // namespace spillway
