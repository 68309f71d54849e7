// The date type of table columns.

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/cell_date_format.h"
#include "libsort/keys/cell_date_forms.h"
#include "libsort/keys/cell_types.h"

namespace spillway {
namespace {

// 39 bits of seconds span 8,000 years either way.
constexpr std::int64_t kSecondBias = std::int64_t{1} << 38;
constexpr std::int64_t kFurthestSecond = kSecondBias - (std::int64_t{1} << 32);

// The last bit of five bytes tells whether the digits of a fraction follow.
char* put_instant(const Instant& instant, char* out) {
  const std::uint64_t has_fraction = instant.fraction.empty() ? 0 : 1;
  store_big_endian(
      out, (static_cast<std::uint64_t>(instant.seconds + kSecondBias) << 1 | has_fraction) << 24);
  return has_fraction != 0 ? put_escaped(instant.fraction, out + 5) : out + 5;
}

// The directives for the time of day that ends `text`, if one does.
std::string time_format(std::string_view text) {
  const auto colons = std::count(text.begin(), text.end(), ':');
  if (colons == 0) return "";
  const bool twelve_hours = ascii_lower(text.back()) == 'm';
  const bool has_offset = text.find_first_of("+-Z", text.find(':')) != std::string_view::npos;
  return std::string(twelve_hours ? " %I" : " %H") +
         (colons > (has_offset ? 2 : 1) ? ":%M:%S" : ":%M") + (twelve_hours ? " %p" : "") +
         (has_offset ? "%z" : "");
}

// The --date-format that reads `text`, a date of three numbers, in that order.
std::string format_for(std::string_view text, const WrittenDate& date, DateOrder order) {
  const std::string mark(text.substr(leading_digits(text), 1));
  const std::string year = date.numbers[2].digits == 2 ? "%y" : "%Y";
  const std::string day = order == DateOrder::day_first     ? "%d" + mark + "%m" + mark + year
                          : order == DateOrder::month_first ? "%m" + mark + "%d" + mark + year
                                                            : "%y" + mark + "%m" + mark + "%d";
  return in_quotes(day + time_format(text));
}

// Stamps without a year, as syslog writes them. They lie within twelve months.
class YearlessDateType final : public CellType {
 public:
  YearlessDateType(const DateSpelling& spelling, const Locale& locale)
      : first_month_(spelling.first_month),
        placed_months_(spelling.placed_months),
        parser_(locale) {}

  char* put(std::string_view text, char* out) const override {
    const std::optional<WrittenDate> date = parser_.parse(without_brackets(text));
    // Whichever of the two years has the February is a leap year.
    const int first_year = first_month_ <= 2 ? 2000 : 1999;
    const auto day = date && date->lacks_year
                         ? calendar_day(first_year + (date->named_month < first_month_ ? 1 : 0),
                                        date->named_month, date->numbers[0].value)
                         : std::nullopt;
    if (!day) {
      throw Error(ErrorCode::bad_input,
                  in_quotes(text) +
                      " is not a stamp without a year, such as 'Mar 5 14:02:59', as "
                      "the first rows have; correct the cell, or sort the two kinds apart");
    }
    if ((placed_months_ >> (date->named_month - 1) & 1) == 0) {
      throw Error(ErrorCode::bad_input,
                  in_quotes(text) +
                      " has no year, and may be before or after the first rows; add --first-month "
                      "with the number of the month that the stamps start with");
    }
    return put_instant({seconds_at(*day) + date->time.seconds, date->time.fraction}, out);
  }

 private:
  int first_month_;
  unsigned placed_months_;
  DateParser parser_;
};

// With several orders, a cell must mean the same in all that fit it.
class DateType final : public CellType {
 public:
  DateType(std::vector<DateOrder> orders, const Locale& locale)
      : orders_(std::move(orders)), parser_(locale) {}

  std::size_t put_plain(std::span<const Cell> cells, std::span<char*> ends,
                        bool descending) const override {
    return put_each(cells, ends, descending, [](const Cell& cell, char* out) {
      const std::optional<std::int64_t> seconds = read_plain_stamp(cell.text);
      return seconds ? put_instant({*seconds}, out) : nullptr;
    });
  }

  char* put(std::string_view text, char* out) const override {
    text = without_brackets(text);
    const std::optional<Instant> iso = read_iso_date(text);
    return put_instant(iso ? *iso : read_written(text), out);
  }

 private:
  [[nodiscard]] Instant read_written(std::string_view text) const {
    // PostgreSQL's dates before and after all others.
    if (is_infinity(text)) return {text[0] == '-' ? -kFurthestSecond : kFurthestSecond};
    const std::optional<WrittenDate> date = parser_.parse(text);
    if (!date) throw unknown_form(text);
    if (date->lacks_year) {
      throw Error(
          ErrorCode::bad_input,
          in_quotes(text) + " has no year, unlike the first rows; sort the two kinds apart");
    }
    std::optional<Instant> instant;
    bool is_in_either_century = false;
    const unsigned open = open_orders_;
    unsigned fitting = 0;
    for (const DateOrder order : orders_) {
      const std::optional<Instant> reading =
          (open & bit_of(order)) != 0 ? date->read(order) : std::nullopt;
      if (!reading) continue;
      fitting |= bit_of(order);
      if (instant && reading != instant) throw ambiguous(text, *date);
      instant = reading;
      is_in_either_century = date->is_in_either_century(order);
    }
    if (!instant) throw no_such_day(text, *date);
    unsigned expected = open;
    if (fitting != open && !open_orders_.compare_exchange_strong(expected, fitting))
      return read_written(text);
    if (is_in_either_century) {
      throw Error(ErrorCode::bad_input,
                  in_quotes(text) +
                      " may be in either century; write the year in full, or give a "
                      "--date-format, in which %y is from 1969 to 2068");
    }
    return *instant;
  }

  static unsigned bit_of(DateOrder order) { return 1U << static_cast<unsigned>(order); }

  static Error unknown_form(std::string_view text) {
    const bool is_count = text.find_first_not_of("0123456789.") == std::string_view::npos;
    return {ErrorCode::bad_input,
            in_quotes(text) + " is not a date in a known form; " +
                (is_count ? "if it counts days or seconds, sort the column as a number"
                 : text.starts_with('[')
                     ? "if it goes on in the next field, give both, as in --by 4-5:date"
                     : "correct the cell, or describe it with --date-format")};
  }

  [[nodiscard]] Error ambiguous(std::string_view text, const WrittenDate& date) const {
    std::string choices;
    for (const DateOrder order : orders_) {
      if (!date.read(order)) continue;
      choices.append(choices.empty() ? "" : ", or ").append(format_for(text, date, order));
      choices.append(" if the ").append(first_part(order)).append(" comes first");
    }
    return {ErrorCode::bad_input, in_quotes(text) + " is ambiguous; add --date-format " + choices};
  }

  [[nodiscard]] Error no_such_day(std::string_view text, const WrittenDate& date) const {
    // Two short parts, as in Mar-24, do not say which one is missing.
    const bool has_two_parts = date.count + (date.named_month != 0 ? 1 : 0) == 2;
    if (has_two_parts && date.numbers[0].digits < 4 && date.numbers[1].digits < 4) {
      return unknown_form(text);
    }
    std::string problem = " is not a day of the calendar; correct the cell";
    if (std::ranges::any_of(DateSpelling().orders,
                            [&](DateOrder order) { return date.read(order).has_value(); })) {
      problem =
          " is not a date with the " +
          first_part(*std::ranges::find_if(
              orders_, [&](DateOrder order) { return (open_orders_ & bit_of(order)) != 0; })) +
          " first, as in the first rows; correct the cell, or give a --date-format";
    }
    return {ErrorCode::bad_input, in_quotes(text) + problem};
  }

  std::vector<DateOrder> orders_;
  mutable std::atomic<unsigned> open_orders_ = ~0U;  // A bit for each that no cell has ruled out.
  DateParser parser_;
};

class FormattedDateType final : public CellType {
 public:
  FormattedDateType(const std::string& format, const LocalePointer& locale)
      : format_(format, locale) {}

  char* put(std::string_view text, char* out) const override {
    return put_instant(format_.read(text), out);
  }

 private:
  DateFormat format_;
};

}  // namespace

Instant instant_of_key(std::string_view key) {
  std::uint64_t head = 0;
  for (const char byte : key.substr(0, 5)) head = head << 8 | static_cast<unsigned char>(byte);
  return {static_cast<std::int64_t>(head >> 1) - kSecondBias, key.substr(5, minus(key.size(), 6))};
}

void check_date_format(const std::string& format) { const DateFormat checked(format, nullptr); }

std::unique_ptr<CellType> make_date_type(const DateSpelling& spelling,
                                         const LocalePointer& locale) {
  if (!spelling.format.empty()) return std::make_unique<FormattedDateType>(spelling.format, locale);
  if (spelling.first_month != 0) return std::make_unique<YearlessDateType>(spelling, *locale);
  return std::make_unique<DateType>(spelling.orders, *locale);
}

}  // namespace spillway
