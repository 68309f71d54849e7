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

// With several orders, a cell must mean the same in all that fit it.
class DateType final : public SpelledType {
 public:
  DateType(std::vector<DateOrder> orders, const Locale& locale)
      : orders_(std::move(orders)), parser_(locale) {}

 protected:
  Spelling spell(std::string_view text, Scratch& scratch) const override {
    const std::optional<Instant> iso = read_iso_date(text);
    return spell_instant(iso ? *iso : read_written(text), scratch);
  }

 private:
  [[nodiscard]] Instant read_written(std::string_view text) const {
    // PostgreSQL's dates before and after all others.
    if (is_infinity(text)) return {text[0] == '-' ? -kFurthestSecond : kFurthestSecond};
    const std::optional<WrittenDate> date = parser_.parse(text);
    if (!date) throw unknown_form(text);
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
  std::vector<DateOrder> orders =
      fitting_readings(all_date_orders(), sample, [&](DateOrder order, std::string_view cell) {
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
