// The date type of table columns.

#include <chrono>
#include <ctime>
#include <optional>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/cell_types.h"
#include "libsort/keys/locale.h"

namespace spillway {
namespace {

namespace chrono = std::chrono;

struct Instant {
  std::int64_t seconds = 0;   // Since 1970, in UTC.
  std::string_view fraction;  // Digits, without trailing zeros.
};

std::size_t leading_digits(std::string_view text) {
  return std::find_if_not(text.begin(), text.end(), is_digit) - text.begin();
}

// Takes from `least` to `most` digits. Returns -1 if there are too few.
int take_number(std::string_view& text, std::size_t least, std::size_t most) {
  int value = 0;
  std::size_t count = 0;
  for (; count < std::min(most, text.size()) && is_digit(text[count]); ++count) {
    value = value * 10 + (text[count] - '0');
  }
  text.remove_prefix(count);
  return count < least ? -1 : value;
}

std::optional<chrono::sys_days> calendar_day(int year, int month, int day) {
  const auto date = chrono::year(year) / month / day;
  return month >= 1 && day >= 1 && date.ok() ? std::optional<chrono::sys_days>(date) : std::nullopt;
}

// 2024-W05-3. Week 1 is the one with 4 January in it, and a week belongs to its Thursday's year.
std::optional<chrono::sys_days> take_week_date(std::string_view& text, chrono::year year) {
  const int week = take_number(text, 2, 2);
  const int day = consume(text, "-") || leading_digits(text) > 0 ? take_number(text, 1, 1) : 1;
  const chrono::sys_days fourth = year / 1 / 4;
  const chrono::sys_days monday =
      fourth - (chrono::weekday(fourth) - chrono::Monday) + chrono::weeks(week - 1);
  if (day < 1 || day > 7 || chrono::year_month_day(monday + chrono::days(3)).year() != year) {
    return std::nullopt;
  }
  return monday + chrono::days(day - 1);
}

// With the year first nothing is ambiguous, so slashes, dots and single digits pass too.
std::optional<chrono::sys_days> take_date(std::string_view& text) {
  const int year = take_number(text, 4, 4);
  if (year < 0) return std::nullopt;
  if (text.empty()) return calendar_day(year, 1, 1);
  const std::string_view mark = text.substr(0, text.find_first_of("-/.") == 0 ? 1 : 0);
  consume(text, mark);
  if (consume(text, "W")) return take_week_date(text, chrono::year(year));
  if (leading_digits(text) == 3 && (mark.empty() || mark == "-")) {
    const int day = take_number(text, 3, 3);
    if (day < 1 || day > (chrono::year(year).is_leap() ? 366 : 365)) return std::nullopt;
    return chrono::sys_days(chrono::year(year) / 1 / 1) + chrono::days(day - 1);
  }
  const std::size_t least = mark.empty() ? 2 : 1;
  const int month = take_number(text, least, 2);
  if (text.empty() && mark == "-") return calendar_day(year, month, 1);
  return calendar_day(year, month, consume(text, mark) ? take_number(text, least, 2) : -1);
}

bool take_time(std::string_view& text, Instant& instant) {
  const int hour = take_number(text, 1, 2);
  const auto take_part = [&](bool& present) {
    present = consume(text, ":") || leading_digits(text) > 0;
    return present ? take_number(text, 2, 2) : 0;
  };
  bool present = false;
  const int minute = take_part(present);
  const int second = take_part(present);
  if (present && (consume(text, ".") || consume(text, ","))) {
    const std::string_view digits = text.substr(0, leading_digits(text));
    if (digits.empty()) return false;
    text.remove_prefix(digits.size());
    instant.fraction = digits.substr(0, digits.find_last_not_of('0') + 1);
  }
  const int seconds = hour * 3600 + minute * 60 + second;
  instant.seconds += seconds;
  return std::min({hour, minute, second}) >= 0 && minute < 60 && second <= 60 && seconds <= 86400;
}

bool take_zone(std::string_view& text, Instant& instant) {
  consume(text, " ");
  if (consume(text, "Z") || consume(text, "z") || consume(text, "UTC") || text.empty()) return true;
  const bool behind = consume(text, "-");
  if (!behind && !consume(text, "+")) return false;
  const int hours = take_number(text, 2, 2);
  const int minutes = consume(text, ":") || !text.empty() ? take_number(text, 2, 2) : 0;
  instant.seconds += (behind ? 1 : -1) * (hours * 3600 + minutes * 60);
  return hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60;
}

std::int64_t seconds_at(chrono::sys_days day) {
  return chrono::sys_seconds(day).time_since_epoch().count();
}

std::optional<Instant> read_iso(std::string_view text) {
  const std::optional<chrono::sys_days> day = take_date(text);
  if (!day) return std::nullopt;
  Instant instant{seconds_at(*day)};
  if (text.empty()) return instant;
  const bool has_time = consume(text, "T") || consume(text, "t") || consume(text, " ");
  if (has_time && take_time(text, instant) && take_zone(text, instant) && text.empty()) {
    return instant;
  }
  return std::nullopt;
}

std::optional<Instant> read_formatted(std::string_view text, const std::string& format,
                                      const Locale& locale) {
  Scratch scratch;
  const char* const copy = scratch.terminated(text);
  std::tm parts{.tm_mday = 1, .tm_year = 100};  // 2000, so that 29 February passes without a year.
  if (strptime_l(copy, format.c_str(), &parts, locale.handle()) != copy + text.size()) {
    return std::nullopt;
  }
  const auto day = calendar_day(parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday);
  // %Y takes "24" for the year 24, which is never meant.
  if (!day || parts.tm_year + 1900 < 100) return std::nullopt;
  return Instant{seconds_at(*day) + parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec -
                 parts.tm_gmtoff};
}

// The directives for the time of day that ends `text`, if one does.
std::string time_format(std::string_view text) {
  const auto colons = std::count(text.begin(), text.end(), ':');
  if (colons == 0) return "";
  const bool twelve_hours = ascii_lower(text.back()) == 'm';
  return std::string(twelve_hours ? " %I" : " %H") + (colons > 1 ? ":%M:%S" : ":%M") +
         (twelve_hours ? " %p" : "");
}

// Whether the day or the month comes first cannot be told from one cell, so the user must say.
std::string suggest_formats(std::string_view text) {
  const std::size_t first = leading_digits(text);
  const std::string time = time_format(text) + "'";
  if (first == 0 || text.find_first_of("/.-") != first) {
    return "describe it with --date-format, such as '%d %b %Y" + time + " or '%b %d, %Y" + time;
  }
  const std::string mark(1, text[first]);
  if (first > 2) return "mend it, or add --date-format '%Y" + mark + "%m" + mark + "%d" + time;
  const std::string_view year = text.substr(text.find(mark, first + 1) + 1);
  const std::string rest = mark + (leading_digits(year) == 2 ? "%y" : "%Y") + time;
  const bool names_month = first + 1 < text.size() && is_ascii_letter(text[first + 1]);
  if (names_month) return "add --date-format '%d" + mark + "%b" + rest;
  return "add --date-format '%d" + mark + "%m" + rest + " if the day comes first, or '%m" + mark +
         "%d" + rest + " if the month does";
}

class DateType final : public SpelledType {
 public:
  DateType(std::string format, LocalePointer locale)
      : format_(std::move(format)), locale_(std::move(locale)) {}

 protected:
  Spelling spell(std::string_view text, Scratch& scratch) const override {
    const auto instant = format_.empty() ? read_iso(text) : read_formatted(text, format_, *locale_);
    if (!instant) {
      throw Error(
          ErrorCode::bad_input,
          in_quotes(text) + (format_.empty()
                                 ? " is not an ISO 8601 date; " + suggest_formats(text)
                                 : " is not a date in the --date-format " + in_quotes(format_) +
                                       "; %Y is a year of four digits, and %y one of two"));
    }
    // Five bytes span 17,000 years either way.
    char* const begin = scratch.reserve(kWordBytes + instant->fraction.size());
    store_big_endian(begin, static_cast<std::uint64_t>(instant->seconds + (1LL << 39)) << 24);
    return {{begin, std::copy(instant->fraction.begin(), instant->fraction.end(), begin + 5)}};
  }

 private:
  std::string format_;
  LocalePointer locale_;
};

}  // namespace

void check_date_format(std::string_view format) {
  std::string directives;
  for (std::size_t at = format.find('%'); at != std::string_view::npos;
       at = format.find('%', at + 1)) {
    at = format.find_first_not_of("EO_-^#0123456789", at + 1);
    if (at == std::string_view::npos) break;
    directives += format[at];
  }
  const auto has = [&](const char* any) {
    return directives.find_first_of(any) != std::string::npos;
  };
  const char* const problem =
      has("GgUVW") ? "week numbers are not read; leave the format out for dates like 2024-W09"
      : has("Z")   ? "names of time zones are not read; use %z for an offset"
      : has("p") && !has("Il")            ? "%p needs the hour as %I"
      : !has("bBcCdDeFhHIjklmMrRsSTxXyY") ? "it has no part of a date or a time"
                                          : nullptr;
  if (problem == nullptr) return;
  throw Error(ErrorCode::invalid_argument,
              "invalid --date-format " + in_quotes(format) + ": " + problem);
}

std::unique_ptr<KeyType> make_date_type(const std::string& format, const LocalePointer& locale) {
  return std::make_unique<DateType>(format, locale);
}

}  // namespace spillway
