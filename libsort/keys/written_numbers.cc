#include "libsort/keys/written_numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "libsort/base/text.h"
#include "libsort/keys/cell_types.h"

namespace spillway {
namespace {

using Marks = std::initializer_list<std::string_view>;

constexpr std::string_view kNarrowSpace = "\u202f";

bool consume_any(std::string_view& text, Marks marks) {
  return std::any_of(marks.begin(), marks.end(), [&](auto mark) { return consume(text, mark); });
}

void skip_spaces(std::string_view& text) {
  while (consume_any(text, {" ", kNoBreakSpace, kNarrowSpace})) {
  }
}

// Sets `currency` if there is one.
bool consume_currency(std::string_view& text, Currency& currency) {
  const Currency found = take_currency(text);
  if (found != kNoCurrency) currency = found;
  skip_spaces(text);
  return found != kNoCurrency;
}

std::size_t take_digits(std::string_view& text, char*& out) {
  std::size_t count = 0;
  for (; count < text.size() && is_digit(text[count]); ++count) *out++ = text[count];
  text.remove_prefix(count);
  return count;
}

// Groups must look like thousands, so that "1,5" is refused rather than read as 15. Those before
// the last may have two digits, as in India.
bool take_groups(std::string_view& text, char thousands, std::size_t first_group, char*& out) {
  const bool may_group = first_group >= 1 && first_group <= 3 && *(out - first_group) != '0';
  std::size_t group = 3;
  for (std::string_view rest = text;
       consume_any(rest, {{&thousands, 1}, " ", "'", "’", kNoBreakSpace, kNarrowSpace}) &&
       !rest.empty() && is_digit(rest[0]);
       text = rest) {
    group = take_digits(rest, out);
    if (!may_group || (group != 2 && group != 3)) return false;
  }
  return group == 3;
}

bool take_exponent(std::string_view& text, std::int64_t& exponent) {
  std::string_view rest = text;
  if (!consume_any(rest, {"e", "E"})) return true;
  const bool downwards = consume(rest, "-");
  if (!downwards) consume(rest, "+");
  std::uint32_t stated = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), stated);
  if (end == rest.begin()) return true;  // A size's E, for exbibytes.
  exponent += downwards ? -std::int64_t{stated} : std::int64_t{stated};
  text = {end, rest.end()};
  return error == std::errc();
}

// Takes an unsigned number off the front of `text`.
std::optional<DecimalDigits> take_decimal(std::string_view& text, bool decimal_comma,
                                          Scratch& scratch) {
  char* const begin = scratch.reserve(text.size());
  char* out = begin;
  const char point = decimal_comma ? ',' : '.';
  const std::size_t first_group = take_digits(text, out);
  if (!text.empty() && text[0] != point &&
      !take_groups(text, decimal_comma ? '.' : ',', first_group, out)) {
    return std::nullopt;
  }
  DecimalDigits number{.exponent = out - begin};
  if (consume(text, {&point, 1}) && take_digits(text, out) == 0) {
    consume_any(text, {"--", "-", "\u2013", "\u2014"});  // A whole amount, as in "12,-".
  }
  if (out == begin || (!text.empty() && !take_exponent(text, number.exponent))) return std::nullopt;

  const char* const first = std::find_if(begin, out, [](char digit) { return digit != '0'; });
  for (; out != first && out[-1] == '0'; --out) ++number.trailing_zeros;
  number.digits = {first, out};
  number.exponent -= first - begin;
  return number;
}

}  // namespace

std::optional<DecimalDigits> read_number(std::string_view text, bool decimal_comma,
                                         Scratch& scratch) {
  const auto take_minus = [&] { return consume_any(text, {"-", "\u2212"}); };
  int signs = 0;
  bool bracketed = false;
  Currency currency = kNoCurrency;
  if (!is_digit(text[0])) {
    signs += take_minus() ? 1 : 0;
    const bool has_currency = consume_currency(text, currency);
    if (has_currency && text == "-") return DecimalDigits();  // An accountant's zero.
    bracketed = consume(text, "(");
    if (!has_currency) consume_currency(text, currency);
    signs += (bracketed ? 1 : 0) + (take_minus() ? 1 : 0);
    if (signs == 0) consume(text, "+");
    if (is_infinity(text) && !bracketed && signs <= 1) {
      return DecimalDigits{.negative = signs == 1, .infinite = true};
    }
  }
  std::optional<DecimalDigits> number = take_decimal(text, decimal_comma, scratch);
  if (!number) return std::nullopt;
  if (!text.empty() || bracketed) {
    signs += take_minus() ? 1 : 0;
    skip_spaces(text);
    if (consume(text, "%")) {
      number->exponent -= 2;
    } else {
      consume_currency(text, currency);
    }
    if (bracketed && !consume(text, ")")) return std::nullopt;
  }
  number->negative = signs == 1;
  number->currency = currency;
  return text.empty() && signs <= 1 ? number : std::nullopt;
}

std::optional<long double> read_size(std::string_view text, bool decimal_comma, Scratch& scratch) {
  constexpr long double kInfinity = std::numeric_limits<long double>::infinity();
  const bool negative = consume(text, "-");
  if (is_infinity(text)) return negative ? -kInfinity : kInfinity;
  const std::optional<DecimalDigits> number = take_decimal(text, decimal_comma, scratch);
  if (!number) return std::nullopt;
  skip_spaces(text);
  const std::size_t power =
      text.empty() ? 0 : std::string_view("kmgtpezyrq").find(ascii_lower(text[0])) + 1;
  text.remove_prefix(power > 0 ? 1 : 0);
  const bool binary = power > 0 && (consume_any(text, {"i", "I"}) || text.empty());
  if (!text.empty() && !equal_ignoring_case(text, "b") && !equal_ignoring_case(text, "bytes")) {
    return std::nullopt;
  }

  const std::string_view digits = number->digits.substr(0, 19);
  std::uint64_t mantissa = 0;
  std::from_chars(digits.begin(), digits.end(), mantissa);
  const auto tens = static_cast<long double>(number->exponent - std::ssize(digits) +
                                             static_cast<std::int64_t>(binary ? 0 : 3 * power));
  long double value = static_cast<long double>(mantissa);
  if (mantissa != 0) value = tens < 0 ? value / std::pow(10, -tens) : value * std::pow(10, tens);
  return std::ldexp(negative ? -value : value, binary ? static_cast<int>(10 * power) : 0);
}

bool is_infinity(std::string_view cell) {
  if (!consume(cell, "-")) consume(cell, "+");
  return equal_ignoring_case(cell, "inf") || equal_ignoring_case(cell, "infinity") || cell == "∞";
}

}  // namespace spillway
