#include "libsort/keys/cell_date_forms.h"

#include <langinfo.h>

#include <utility>

#include "libsort/base/text.h"

namespace spillway {
namespace {

namespace chrono = std::chrono;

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
std::optional<chrono::sys_days> take_iso_date(std::string_view& text) {
  const int year = take_number(text, 4, 4);
  if (year < 0) return std::nullopt;
  if (text.empty()) return calendar_day(year, 1, 1);
  const std::string_view mark =
      text.substr(0, text[0] == '-' || text[0] == '/' || text[0] == '.' ? 1 : 0);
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

// The hour of the day, given the AM or PM that may follow. -1 if there is no such hour.
int take_half_day(std::string_view& text, int hour) {
  std::string_view rest = text;
  if (!consume(rest, " ")) consume(rest, "\u202f");
  const char half = rest.empty() ? '\0' : ascii_lower(rest[0]);
  if (half != 'a' && half != 'p') return hour;
  rest.remove_prefix(1);
  consume(rest, ".");
  if (!consume(rest, "m") && !consume(rest, "M")) return hour;
  consume(rest, ".");
  text = rest;
  return hour < 1 || hour > 12 ? -1 : hour % 12 + (half == 'p' ? 12 : 0);
}

bool take_time(std::string_view& text, Instant& instant) {
  int hour = take_number(text, 1, 2);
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
  if (!text.empty()) hour = take_half_day(text, hour);
  const int seconds = hour * 3600 + minute * 60 + second;
  instant.seconds += seconds;
  return std::min({hour, minute, second}) >= 0 && minute < 60 && second <= 60 && seconds <= 86400;
}

// The names that RFC 5322 defines, and two that mean only one zone.
bool take_zone_name(std::string_view& text, Instant& instant) {
  static constexpr std::pair<std::string_view, int> kHoursAhead[] = {
      {" UTC", 0},  {" UT", 0},   {" GMT", 0},  {" EST", -5}, {" EDT", -4},
      {" CST", -6}, {" CDT", -5}, {" MST", -7}, {" MDT", -6}, {" PST", -8},
      {" PDT", -7}, {" CET", 1},  {" CEST", 2}};
  const std::string_view word = text.substr(0, text.find(' ', 1));
  const auto* const zone =
      std::ranges::find_if(kHoursAhead, [&](auto it) { return it.first == word; });
  if (zone == std::end(kHoursAhead)) return false;
  instant.seconds -= zone->second * 3600;
  return consume(text, word);
}

bool take_zone(std::string_view& text, Instant& instant) {
  consume(text, " ");
  if (consume(text, "Z") || consume(text, "z")) return true;
  if (!consume(text, "UTC")) consume(text, "GMT");
  if (text.empty()) return true;
  const bool behind = consume(text, "-");
  if (!behind && !consume(text, "+")) return false;
  const int hours = take_number(text, 2, 2);
  const int minutes = consume(text, ":") || !text.empty() ? take_number(text, 2, 2) : 0;
  instant.seconds += (behind ? 1 : -1) * (hours * 3600 + minutes * 60);
  return hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60;
}

// Takes a run of letters. Any byte past ASCII counts as one.
std::string_view take_word(std::string_view& text) {
  const std::string_view word(text.begin(), std::find_if(text.begin(), text.end(), [](char byte) {
                                return !is_ascii_letter(byte) && (byte & 0x80) == 0;
                              }));
  text.remove_prefix(word.size());
  return word;
}

void skip_date_marks(std::string_view& text) {
  do {
    text.remove_prefix(std::min(text.find_first_not_of(" ,-./"), text.size()));
  } while (consume(text, "年") || consume(text, "月") || consume(text, "日"));
}

bool starts_with_time(std::string_view text) {
  const std::size_t digits = leading_digits(text);
  return digits >= 1 && digits <= 2 && text.substr(digits).starts_with(':');
}

// Takes all that may follow the time in a date with a named month. Only date(1), ctime(3) and git
// go on with the year, and syslog has none.
bool take_stamp_end(std::string_view& text, WrittenDate& date) {
  if (text.ends_with(')')) text = text.substr(0, text.rfind(" ("));  // A comment in a mail's date.
  const bool has_zone = take_zone_name(text, date.time);
  if (date.count == 1 && text.starts_with(' ') && leading_digits(text.substr(1)) == 4) {
    consume(text, " ");
    date.numbers[date.count++] = {take_number(text, 4, 4), 4};
  }
  date.lacks_year = date.count == 1 && date.numbers[0].digits <= 2;
  return (has_zone || take_zone(text, date.time)) && text.empty();
}

int full_year(int value, std::size_t digits) {
  if (digits != 2) return digits == 4 ? value : -1;
  return value + (value > 68 ? 1900 : 2000);
}

// Spreadsheets put the years from 30 to 68 in the last century, and POSIX in this one.
bool lacks_century(WrittenDate::Number year) {
  return year.digits == 2 && year.value >= 30 && year.value <= 68;
}

}  // namespace

[[gnu::flatten]] std::optional<Instant> read_iso_date(std::string_view text) {
  const std::optional<chrono::sys_days> day = take_iso_date(text);
  if (!day) return std::nullopt;
  Instant instant{seconds_at(*day)};
  if (text.empty()) return instant;
  const bool has_time = consume(text, "T") || consume(text, "t") || consume(text, " ");
  if (has_time && take_time(text, instant) &&
      (take_zone_name(text, instant) || take_zone(text, instant)) && text.empty()) {
    return instant;
  }
  return std::nullopt;
}

std::optional<Instant> WrittenDate::read(DateOrder order) const {
  const auto on = [&](Number year, int month, int day) -> std::optional<Instant> {
    const int number = full_year(year.value, year.digits);
    const auto date = number < 0 ? std::nullopt : calendar_day(number, month, day);
    if (!date) return std::nullopt;
    return Instant{seconds_at(*date) + time.seconds, time.fraction};
  };
  const auto [first, second, third] = numbers;
  if (named_month != 0) {
    if (count == 1) return first.digits == 4 ? on(first, named_month, 1) : std::nullopt;
    return first.digits == 4 ? on(first, named_month, second.value)
                             : on(second, named_month, first.value);
  }
  if (first.digits == 4) return on(first, second.value, count == 3 ? third.value : 1);
  if (count == 2) return second.digits == 4 ? on(second, first.value, 1) : std::nullopt;
  if (order == DateOrder::day_first) return on(third, second.value, first.value);
  if (order == DateOrder::month_first) return on(third, first.value, second.value);
  // The 30th of a month is far likelier than a short year that comes first and lacks its century.
  if (third.digits != 2 || lacks_century(first)) return std::nullopt;
  return on(first, second.value, third.value);
}

bool WrittenDate::is_in_either_century(DateOrder order) const {
  if (numbers[0].digits == 4 || (count == 3 && order == DateOrder::year_first)) return false;
  return lacks_century(numbers[count - 1]);
}

DateParser::DateParser(const Locale& locale) {
  const Locale english("C");
  for (const Locale* const language : {&english, &locale}) {
    const auto add = [&](nl_item item, int month) {
      std::string_view name = trim(nl_langinfo_l(item, language->handle()));
      if (name.ends_with('.')) name.remove_suffix(1);
      names_.emplace_back(name, month);
    };
    for (const nl_item january : std::initializer_list<nl_item>{ABMON_1, MON_1}) {
      for (int month = 0; month < 12; ++month) add(january + month, month + 1);
    }
    for (const nl_item sunday : std::initializer_list<nl_item>{ABDAY_1, DAY_1}) {
      for (int day = 0; day < 7; ++day) add(sunday + day, 0);
    }
  }
  names_.emplace_back("Sept", 9);
  for (const char* const suffix : {"st", "nd", "rd", "th", "of", "at", "T"}) {
    names_.emplace_back(suffix, 0);
  }
}

bool DateParser::take_name(std::string_view& text, WrittenDate& date) const {
  const std::string_view word = take_word(text);
  const auto name = std::find_if(names_.begin(), names_.end(), [&](const auto& entry) {
    return equal_ignoring_case(entry.first, word);
  });
  if (word.empty() || name == names_.end()) return false;
  return name->second == 0 || std::exchange(date.named_month, name->second) == 0;
}

std::optional<WrittenDate> DateParser::parse(std::string_view text) const {
  WrittenDate date;
  const auto parts = [&] { return date.count + (date.named_month != 0 ? 1 : 0); };
  bool has_time = false;
  for (; !text.empty(); skip_date_marks(text)) {
    if (parts() == 3) consume(text, ":");  // As in a web server's log.
    if (starts_with_time(text)) {
      if (std::exchange(has_time, true) || !take_time(text, date.time)) return std::nullopt;
      const bool ends_well =
          date.named_month != 0 && date.count > 0
              ? take_stamp_end(text, date)
              : (take_zone_name(text, date.time) || take_zone(text, date.time)) && text.empty();
      if (!ends_well) return std::nullopt;
    } else if (const std::size_t digits = leading_digits(text); digits > 0) {
      if (digits > 4 || date.count == date.numbers.size()) return std::nullopt;
      date.numbers[date.count++] = {take_number(text, digits, digits), digits};
    } else if (!take_name(text, date)) {
      return std::nullopt;
    }
  }
  return parts() == 3 || (parts() == 2 && (!has_time || date.lacks_year)) ? std::optional(date)
                                                                          : std::nullopt;
}

}  // namespace spillway
