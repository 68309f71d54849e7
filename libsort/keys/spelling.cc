#include "libsort/keys/spelling.h"

#include <algorithm>
#include <bit>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/cell_order.h"
#include "libsort/keys/cell_types.h"

namespace spillway {
namespace {

constexpr std::size_t kMostKeptCells = 50'000;
constexpr int kMonths = 12;
constexpr int kLeastGap = 3;

// A cell that fits no remaining reading is left for the sort to report, with its line.
template <typename Reading, typename Fits>
void keep_fitting(std::vector<Reading>& readings, Fits fits) {
  if (readings.size() > 1 && std::ranges::any_of(readings, fits))
    std::erase_if(readings, [&](Reading reading) { return !fits(reading); });
}

// Stamps start after a gap of three months or more. The month in its middle is returned, since the
// rows that were not seen may go on into the gap from either side.
int middle_of_gap(unsigned months) {
  std::vector<int> middles;
  for (int last = 0; last < kMonths; ++last) {
    if ((months >> last & 1) == 0) continue;
    const int gap = std::countr_zero((months | months << kMonths) >> (last + 1));
    if (gap >= kLeastGap) middles.push_back((last + 1 + gap / 2) % kMonths + 1);
  }
  if (middles.size() == 1) return middles[0];
  throw Error(
      ErrorCode::bad_input,
      "its stamps have no year, and may start in more than one month; add --first-month=1 "
      "if they lie in one year of the calendar, or the number of the month that they start with");
}

// Those that the rows which were not seen can have without opening a second gap or closing the
// first.
unsigned months_near(unsigned months, int middle) {
  const auto moved = [](unsigned bits, int by) {
    return (bits | bits << kMonths) >> (kMonths - by) % kMonths;
  };
  unsigned near = 0;
  for (int by = -kLeastGap; by <= kLeastGap; ++by) near |= moved(months, by);
  for (const int by : {-1, 0, 1}) near &= ~moved(1U << (middle - 1), by);
  return near | months;
}

}  // namespace

SpellingFinder::SpellingFinder(const ColumnSpec& spec, Spelling stated, LocalePointer locale)
    : spec_(spec), stated_(std::move(stated)), locale_(std::move(locale)) {
  spec_.descending = false;
  if (!spec.date_format.empty()) stated_.dates.format = spec.date_format;
  if (spec.type == ColumnSpec::Type::date) parser_.emplace(*locale_);
}

bool SpellingFinder::is_open() const {
  if (parser_) return stated_.dates.format.empty() && orders_.size() > 1;
  return spec_.has_decimals() && !stated_.numbers.mark && marks_.size() > 1;
}

void SpellingFinder::add(std::string_view cell) {
  cell = trim(cell);
  if (!is_open() || is_missing(cell)) return;
  if (++count_ <= kMostKeptCells) cells_.emplace_back(cell).reserve(cell.size() + kSlackBytes);
  if (parser_) return add_date(without_brackets(cell));
  const char mark = cell.find(',') != cell.npos ? ',' : cell.find('.') != cell.npos ? '.' : '\0';
  sole_mark_ = sole_mark_.value_or(mark) == mark ? mark : '\0';
  if (mark != '\0')
    keep_fitting(marks_, [&](DecimalMark it) { return fits_mark(cell, spec_.type, it); });
}

void SpellingFinder::add_date(std::string_view cell) {
  if (read_iso_date(cell)) return;
  const std::optional<WrittenDate> date = parser_->parse(cell);
  if (!date) return;
  has_written_dates_ = true;
  if (!date->lacks_year)
    return keep_fitting(orders_, [&](DateOrder order) { return date->read(order).has_value(); });
  if (count_ == 1 || months_ != 0) months_ |= 1U << (date->named_month - 1);
}

Spelling SpellingFinder::settle(Use use, bool is_whole,
                                std::optional<DecimalMark> usual_mark) const {
  if (has_json_numbers_) use = Use::measured;
  const bool may_compare = use == Use::ordered && is_whole && count_ == cells_.size();
  Spelling spelling = stated_;
  if (parser_) {
    DateSpelling& dates = spelling.dates;
    if (months_ == 0) {
      dates.first_month = 0;
    } else if (dates.first_month == 0) {
      dates.first_month = middle_of_gap(months_);
      dates.placed_months = months_near(months_, dates.first_month);
    }
    const auto by = [](DateOrder order) { return Spelling{.dates = {.orders = {order}}}; };
    const auto is_alike = [&](DateOrder order) { return orders_alike(by(orders_[0]), by(order)); };
    dates.orders = orders_;
    if (may_compare && has_written_dates_ && months_ == 0 &&
        std::all_of(orders_.begin() + 1, orders_.end(), is_alike))
      dates.orders.resize(1);
  } else if (spec_.has_decimals() && !stated_.numbers.mark) {
    const Spelling point{{DecimalMark::point}};
    if (marks_.size() == 1 || usual_mark) {
      spelling.numbers = {marks_.size() == 1 ? marks_[0] : usual_mark, true};
    } else if (may_compare && orders_alike(point, {{DecimalMark::comma}})) {
      spelling = point;
    } else if (use == Use::ordered && sole_mark_.value_or('\0') != '\0') {
      spelling.numbers.sole_mark = *sole_mark_;
    } else {
      spelling.numbers.later_mark = std::make_shared<std::atomic<char>>();
    }
  }
  return spelling;
}

bool SpellingFinder::orders_alike(const Spelling& a, const Spelling& b) const {
  const CellOrder order_a(spec_, a, {locale_});
  const CellOrder order_b(spec_, b, {locale_});
  std::vector<std::pair<std::string, std::string>> keys;
  for (const std::string& cell : cells_) {
    try {
      keys.emplace_back(order_a.key_of({cell}), order_b.key_of({cell}));
    } catch (const Error& error) {
      // Both refuse it, and the sort will report that.
      if (error.code() != ErrorCode::bad_input) throw;
    }
  }
  std::ranges::sort(keys);
  return std::ranges::adjacent_find(keys, [](const auto& x, const auto& y) {
           return compare_bytes(x.first, y.first) != compare_bytes(x.second, y.second);
         }) == keys.end();
}

std::string describe(const ColumnSpec& spec, const Spelling& spelling) {
  const auto& [numbers, dates] = spelling;
  if (spec.has_decimals()) {
    if (numbers.mark)
      return numbers.mark == DecimalMark::point ? "with a decimal point" : "with a decimal comma";
    return "with either decimal mark, as long as that changes nothing";
  }
  if (spec.type != ColumnSpec::Type::date) return "";
  if (!dates.format.empty()) return "in the format " + in_quotes(dates.format);
  if (dates.first_month != 0)
    return "without a year, from month " + std::to_string(dates.first_month) + " on";
  if (dates.orders.size() == 1) return "with the " + first_part(dates.orders[0]) + " first";
  return "in any form that has only one meaning";
}

}  // namespace spillway
