#include "libsort/keys/cell_values.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/key_type.h"

namespace spillway {
namespace {

constexpr std::size_t kNanosecondDigits = 9;

void raise_to(std::atomic<int>& most, int value) {
  for (int seen = most; seen < value && !most.compare_exchange_weak(seen, value);) {
  }
}

int decimal_digits(Uint128 number) {
  int digits = 0;
  for (; number > 0; number /= 10) ++digits;
  return digits;
}

// What follows the minutes: an offset, or a word other than AM and PM.
bool names_zone(std::string_view text) {
  const std::string_view time = text.substr(std::min(text.find(':'), text.size()));
  const bool has_half = time.size() > 2 && ascii_lower(time.back()) == 'm';
  return std::ranges::any_of(time.substr(0, time.size() - (has_half ? 2 : 0)), [](char byte) {
    return byte == '+' || byte == '-' || is_ascii_letter(byte);
  });
}

template <typename Float>
void append_shortest(Float value, std::string& out) {
  std::array<char, 32> room;
  const std::string_view text(room.data(), std::to_chars(room.begin(), room.end(), value).ptr);
  out += text == "-nan" ? "nan" : text;
  if (std::all_of(text.begin() + 1, text.end(), is_digit)) out += ".0";
}

}  // namespace

void append_float(double value, std::string& out) { append_shortest(value, out); }
void append_float(float value, std::string& out) { append_shortest(value, out); }

CellValues::CellValues(const ColumnType& type, const LocalePointer& locale,
                       const std::string& label)
    : type_(type), label_(label + ": "), amounts_(type.spelling.numbers, label) {
  if (type.type != ColumnSpec::Type::date) return;
  if (type.spelling.dates.first_month != 0) {
    throw Error(ErrorCode::bad_input, label_ +
                                          "its stamps have no year, and so are no dates that could "
                                          "be stored; add --column with the type text");
  }
  dates_ = make_date_type(type.spelling.dates, locale);
}

void CellValues::read_amounts(std::span<const Cell> cells, std::span<Amount> amounts) const {
  const auto is_infinite = [](const Cell& cell) {
    return !cell.text.empty() && !is_digit(cell.text.back()) && is_infinity(trim(cell.text));
  };
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const std::size_t end =
        std::find_if(cells.begin() + row, cells.end(), is_infinite) - cells.begin();
    amounts_.read(cells.subspan(row, end - row), amounts.subspan(row));
    if ((row = end) < cells.size()) amounts[row] = {0, Amount::kTooWide};
  }
}

std::optional<double> CellValues::read_float(const Cell& cell) const try {
  const std::string_view text = trim(cell.text);
  const bool is_float = type_.type == ColumnSpec::Type::floating;
  if (type_.is_typed() ? text.empty() : is_missing(text) && !(is_float && is_nan(text)))
    return std::nullopt;
  const NumberSpelling& spelling = type_.spelling.numbers;
  const double value = spillway::read_float(text, spelling);
  if (is_float || is_same_number(value, text, spelling)) return value;
  throw Error(ErrorCode::bad_input,
              "no decimal of 38 digits holds all its numbers, and a double would round " +
                  in_quotes(text) +
                  "; add --column with the type float to allow that, or with the type text");
} catch (const Error& error) {
  throw error.with_prefix(label_);
}

std::optional<Timestamp> CellValues::read_any_time(const Cell& cell) const try {
  const std::string_view text = trim(cell.text);
  if (is_missing(text)) return std::nullopt;
  if (is_infinity(text)) return Timestamp{.infinity = text[0] == '-' ? -1 : 1};
  Scratch scratch;
  char* const key = scratch.reserve(2 * text.size() + CellType::kMostExtraBytes);
  const Instant instant = instant_of_key({key, dates_->put(text, key)});
  if (instant.fraction.size() > kNanosecondDigits) {
    throw Error(
        ErrorCode::bad_input,
        in_quotes(cell.text) + " is finer than a nanosecond; add --column with the type text");
  }
  Timestamp time{instant.seconds};
  for (std::size_t place = 0; !instant.fraction.empty() && place < kNanosecondDigits; ++place)
    time.nanoseconds = 10 * time.nanoseconds +
                       (place < instant.fraction.size() ? instant.fraction[place] - '0' : 0);
  return time;
} catch (const Error& error) {
  throw error.with_prefix(label_);
}

void CellValues::append_number(const Cell& cell, std::string& out) const {
  if (type_.type == ColumnSpec::Type::floating || is_infinity(trim(cell.text))) {
    if (const std::optional<double> value = read_float(cell)) append_float(*value, out);
  } else if (const Sum sum = amounts_.read_sum(cell); sum.has_value()) {
    sum.print('.', out);
  }
}

void Census::add(std::span<const Cell> cells) {
  if (values_.type().type == ColumnSpec::Type::number) return add_numbers(cells);
  if (values_.type().type == ColumnSpec::Type::date) return add_times(cells);
  for (const Cell& cell : cells)
    std::ignore = values_.read_float(cell);  // Only here is its line known.
}

void Census::add_numbers(std::span<const Cell> cells) {
  std::array<Amount, kBatchCells> amounts;
  values_.read_amounts(cells, amounts);
  // Numbers with the same places are measured together.
  std::array<Uint128, kMostDigits + 1> greatest{};
  int most_places = 0;
  for (const Amount& amount : std::span(amounts).first(cells.size())) {
    if (amount.places == Amount::kTooWide) raise_to(whole_digits, kMostDigits + 1);
    if (amount.places < 0) continue;
    const Int128 units = amount.units;
    if (units != static_cast<std::int64_t>(units)) passes_64_bits = true;
    most_places = std::max<int>(most_places, amount.places);
    greatest[amount.places] =
        std::max<Uint128>(greatest[amount.places], units < 0 ? -units : units);
    if (Currency first = kNoCurrency; amount.currency != kNoCurrency &&
                                      !currency.compare_exchange_strong(first, amount.currency) &&
                                      first != amount.currency)
      throw mixed_currencies(first, amount.currency, kUseOfAmounts);
  }
  raise_to(places, most_places);
  for (int its_places = 0; its_places <= most_places; ++its_places)
    raise_to(whole_digits, decimal_digits(greatest[its_places]) - its_places);
}

void Census::add_times(std::span<const Cell> cells) {
  constexpr std::size_t kPlainDayBytes = 10;
  constexpr std::size_t kPlainStampBytes = 19;
  for (const Cell& cell : cells) {
    const std::optional<Timestamp> time = values_.read_time(cell);
    if (!time || (cell.text.size() <= kPlainDayBytes && time->seconds % 86400 == 0 &&
                  time->nanoseconds == 0))
      continue;
    if (time->nanoseconds % 1000 != 0) raise_to(places, kNanosecondDigits);
    if (!has_time_of_day && (time->seconds % 86400 != 0 || time->nanoseconds != 0 ||
                             cell.text.find(':') != cell.text.npos))
      has_time_of_day = true;
    const bool is_plain =
        cell.text.size() == kPlainStampBytes && cell.text[16] == ':' && cell.text[13] == ':';
    if (!is_plain && !has_zone && names_zone(trim(cell.text))) has_zone = true;
  }
}

}  // namespace spillway
