// The date type of table columns.

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/cell_date_format.h"
#include "libsort/keys/cell_date_forms.h"
#include "libsort/keys/cell_readings.h"
#include "libsort/keys/cell_types.h"

namespace spillway {
namespace {

// Five bytes span 17,000 years either way.
constexpr std::int64_t kFurthestSecond = (std::int64_t{1} << 39) - 1;

SpelledType::Spelling spell_instant(const Instant& instant, Scratch& scratch) {
  char* const begin = scratch.reserve(kWordBytes + instant.fraction.size());
  store_big_endian(begin, static_cast<std::uint64_t>(instant.seconds + kFurthestSecond + 1) << 24);
  return {{begin, std::copy(instant.fraction.begin(), instant.fraction.end(), begin + 5)}};
}

const std::vector<DateOrder>& all_date_orders() {
  static const std::vector<DateOrder> orders = {DateOrder::day_first, DateOrder::month_first,
                                                DateOrder::year_first};
  return orders;
}

std::string first_part(DateOrder order) {
  return order == DateOrder::day_first ? "day" : order == DateOrder::month_first ? "month" : "year";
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

// The commonest forms, 2024-02-29 and that with 12:30:59 after it, without a branch for each digit.
// Reads into the slack.
std::optional<std::int64_t> read_plain_stamp(std::string_view text) {
  constexpr std::size_t kDayBytes = 10;
  const bool has_time = text.size() == 19 || (text.size() == 20 && text.back() == 'Z');
  if (!has_time && text.size() != kDayBytes) return std::nullopt;
  const std::uint64_t digits = flag_bits<2 * sizeof(Vector)>(
      text.data(), [](Vector bytes) { return (bytes >= '0') & (bytes <= '9'); });
  const std::uint64_t wanted = has_time ? 0b110'1101'1011'0110'1111 : 0b11'0110'1111;
  if ((digits & wanted) != wanted || text[4] != '-' || text[7] != '-') return std::nullopt;
  const auto pair = [&](std::size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
  const auto day = calendar_day(pair(0) * 100 + pair(2), pair(5), pair(8));
  if (!day) return std::nullopt;
  if (!has_time) return seconds_at(*day);
  const bool is_time = (text[kDayBytes] == ' ' || text[kDayBytes] == 'T') && text[13] == ':' &&
                       text[16] == ':' && pair(11) < 24 && pair(14) < 60 && pair(17) < 60;
  if (!is_time) return std::nullopt;
  return seconds_at(*day) + pair(11) * 3600 + pair(14) * 60 + pair(17);
}

// Web servers put their stamps in brackets.
std::string_view without_brackets(std::string_view text) {
  return text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text;
}

// Stamps without a year, as syslog writes them. They lie within twelve months.
class YearlessDateType final : public SpelledType {
 public:
  YearlessDateType(int first_month, const Locale& locale)
      : first_month_(first_month), parser_(locale) {}

 protected:
  Spelling spell(std::string_view text, Scratch& scratch) const override {
    constexpr int kLeapYear = 2000;
    const std::optional<WrittenDate> date = parser_.parse(without_brackets(text));
    const auto day =
        date && date->lacks_year
            ? calendar_day(
                  kLeapYear - (first_month_ > 1 && date->named_month >= first_month_ ? 1 : 0),
                  date->named_month, date->numbers[0].value)
            : std::nullopt;
    if (!day) {
      throw Error(ErrorCode::bad_input,
                  in_quotes(text) +
                      " is not a stamp without a year, such as 'Mar 5 14:02:59', as "
                      "the first rows have; correct the cell, or sort the two kinds apart");
    }
    return spell_instant({seconds_at(*day) + date->time.seconds, date->time.fraction}, scratch);
  }

 private:
  int first_month_;
  DateParser parser_;
};

// A log that starts in winter goes on into the new year. Nothing unless its stamps lack years.
std::optional<int> first_month_of_log(const DateParser& parser, const CellSample& sample) {
  bool has_year_end = false;
  for (std::size_t row = 0; row < sample.cells.size(); ++row) {
    const std::optional<WrittenDate> date = parser.parse(without_brackets(sample.cells[row]));
    if (!date || !date->lacks_year) {
      if (row == 0) return std::nullopt;
    } else if (date->named_month >= 3 && date->named_month <= 10) {
      return 1;
    } else {
      has_year_end |= date->named_month > 10;
    }
  }
  return sample.cells.empty() ? std::nullopt : std::optional(has_year_end ? 7 : 1);
}

// With several orders, a cell must mean the same in all that fit it.
class DateType final : public SpelledType {
 public:
  DateType(std::vector<DateOrder> orders, const Locale& locale)
      : orders_(std::move(orders)), parser_(locale) {}

  Word* encode(std::string_view text, Word* out) const override {
    const std::optional<std::int64_t> seconds = read_plain_stamp(text);
    if (!seconds) return SpelledType::encode(text, out);
    *out = make_word(*seconds + kFurthestSecond + 1, kWordBytes);
    return out + 1;
  }

 protected:
  Spelling spell(std::string_view text, Scratch& scratch) const override {
    text = without_brackets(text);
    const std::optional<Instant> iso = read_iso_date(text);
    return spell_instant(iso ? *iso : read_written(text), scratch);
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
    for (const DateOrder order : orders_) {
      const std::optional<Instant> reading = date->read(order);
      if (!reading) continue;
      if (instant && reading != instant) throw ambiguous(text, *date);
      instant = reading;
      is_in_either_century = date->is_in_either_century(order);
    }
    if (!instant) throw no_such_day(text, *date);
    if (is_in_either_century) {
      throw Error(ErrorCode::bad_input,
                  in_quotes(text) +
                      " may be in either century; write the year in full, or give a "
                      "--date-format, in which %y is from 1969 to 2068");
    }
    return *instant;
  }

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
    if (std::any_of(all_date_orders().begin(), all_date_orders().end(),
                    [&](DateOrder order) { return date.read(order).has_value(); })) {
      problem = " is not a date with the " + first_part(orders_[0]) +
                " first, as in the first rows; correct the cell, or give a --date-format";
    }
    return {ErrorCode::bad_input, in_quotes(text) + problem};
  }

  std::vector<DateOrder> orders_;
  DateParser parser_;
};

class FormattedDateType final : public SpelledType {
 public:
  FormattedDateType(const std::string& format, const LocalePointer& locale)
      : format_(format, locale) {}

 protected:
  Spelling spell(std::string_view text, Scratch& scratch) const override {
    return spell_instant(format_.read(text), scratch);
  }

 private:
  DateFormat format_;
};

}  // namespace

void check_date_format(const std::string& format) { const DateFormat checked(format, nullptr); }

std::unique_ptr<KeyType> make_date_type(const std::string& format, const LocalePointer& locale,
                                        const CellSample& sample) {
  if (!format.empty()) return std::make_unique<FormattedDateType>(format, locale);
  const DateParser parser(*locale);
  if (const std::optional<int> month = first_month_of_log(parser, sample)) {
    return std::make_unique<YearlessDateType>(*month, *locale);
  }
  std::vector<DateOrder> orders =
      fitting_readings(all_date_orders(), sample, [&](DateOrder order, std::string_view cell) {
        cell = without_brackets(cell);
        if (read_iso_date(cell)) return true;
        const std::optional<WrittenDate> date = parser.parse(cell);
        return date && date->read(order);
      });
  const DateType first({orders[0]}, *locale);
  if (std::all_of(orders.begin() + 1, orders.end(), [&](DateOrder order) {
        return order_alike(first, DateType({order}, *locale), sample);
      })) {
    orders.resize(1);
  }
  return std::make_unique<DateType>(std::move(orders), *locale);
}

}  // namespace spillway
