// The number and size types of table columns.

#include <charconv>
#include <cmath>
#include <limits>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/cell_readings.h"
#include "libsort/keys/cell_types.h"
#include "libsort/keys/digits.h"
#include "libsort/keys/numbers.h"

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

bool consume_currency(std::string_view& text) {
  const bool found =
      consume_any(text, {"$",  "€",  "£",  "¥",  "₹",   "₩",   "₽", "₺",   "R$",  "US$", "kr.",
                         "kr", "zł", "Kč", "Ft", "Fr.", "USD", "EUR", "GBP", "CHF", "JPY"});
  skip_spaces(text);
  return found;
}

// 0.DIGITS times ten to the exponent. The digits neither start nor end with a zero.
struct DecimalDigits {
  bool negative = false;
  std::string_view digits;
  std::int64_t exponent = 0;
  bool infinite = false;
  std::size_t trailing_zeros = 0;  // As it was written.

  bool operator==(const DecimalDigits&) const = default;
};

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

std::optional<DecimalDigits> read_number(std::string_view text, bool decimal_comma,
                                         Scratch& scratch) {
  const auto take_minus = [&] { return consume_any(text, {"-", "\u2212"}); };
  int signs = 0;
  bool bracketed = false;
  if (!is_digit(text[0])) {
    signs += take_minus() ? 1 : 0;
    const bool has_currency = consume_currency(text);
    if (has_currency && text == "-") return DecimalDigits();  // An accountant's zero.
    bracketed = consume(text, "(");
    if (!has_currency) consume_currency(text);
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
      consume_currency(text);
    }
    if (bracketed && !consume(text, ")")) return std::nullopt;
  }
  number->negative = signs == 1;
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

struct MarkChoice {
  std::optional<DecimalMark> mark;  // Without one, a cell must have only one meaning.
  bool is_from_rows = false;
  bool is_added = false;  // The column is no key.
};

// Reads a cell with read(text, decimal_comma, scratch). If that fails, the error tells whether the
// other decimal mark would have made sense of it.
template <typename Read>
auto read_cell(std::string_view text, const char* kind, MarkChoice choice, Scratch& scratch,
               Read read) {
  const bool decimal_comma = choice.mark == DecimalMark::comma;
  const auto value = read(text, decimal_comma, scratch);
  if (value && (choice.mark || text.find_first_of(".,") == std::string_view::npos)) return *value;
  Scratch other_scratch;
  const auto other = read(text, !decimal_comma, value ? other_scratch : scratch);
  if (value && (!other || other == value)) return *value;
  if (!value && other && !choice.mark) return *other;

  std::string problem = std::string(" is not a ") + kind;
  if (value) {
    problem =
        " is ambiguous; add --decimal-comma if the comma is the decimal mark and points mark "
        "thousands, or --decimal-point if it is the other way round";
  } else if (!other) {
    problem +=
        choice.is_added ? "; correct the cell" : "; correct the cell, or sort the column as text";
  } else {
    problem += decimal_comma ? " with a decimal comma" : " with a decimal point";
    if (choice.is_from_rows) problem += ", which the first rows have";
    problem += decimal_comma ? "; correct the cell, or use --decimal-point"
                             : "; correct the cell, or use --decimal-comma";
  }
  throw Error(ErrorCode::bad_input, in_quotes(text) + problem);
}

// A number is spelled as its exponent, in one byte if it is small, and then its digits, two to a
// byte.
constexpr int kExponentBias = 0xc0;

// The words of that spelling for a short number such as -12.50, without a branch for each digit.
// Returns their end, or null for zero and for any other text.
Word* put_plain_number(std::string_view text, char point, Word* out) {
  const bool negative = text[0] == '-';
  const char* const start = text.data() + (negative ? 1 : 0);
  const std::size_t size = text.end() - start;
  const std::size_t whole = count_digits<kDigitsInVector>(start, text.end());
  const std::size_t marks = whole < size ? 1 : 0;
  const std::size_t count =
      whole + count_digits<kDigitsInVector>(start + whole + marks, text.end());
  if (size > kDigitsInVector || count + marks != size || (marks != 0 && start[whole] != point)) {
    return nullptr;
  }
  // Without the point, and with zeros after the last.
  const auto digits_from = [&](std::size_t first) {
    const Vector before_point = digit_mask(minus(whole, first));
    return (load<Vector>(start + first) & before_point) |
           (load<Vector>(start + first + 1) & ~before_point & digit_mask(count - first));
  };
  const std::uint64_t not_zero = flag_bits(digits_from(0) != 0);
  if (not_zero == 0) return nullptr;
  const std::size_t zeros = std::countr_zero(not_zero);
  const std::size_t bytes = 1 + (std::bit_width(not_zero) - zeros + 1) / 2;

  using Halves = std::uint16_t __attribute__((vector_size(16)));
  using Pairs = std::uint8_t __attribute__((vector_size(8)));
  const Halves sums = Halves(digits_from(zeros)) * (10 << 8 | 1) >> 8;
  const std::uint64_t pairs =
      __builtin_bswap64(std::bit_cast<std::uint64_t>(__builtin_convertvector(sums, Pairs)));
  const Word flip = negative ? kComplement : 0;
  out[0] = make_word((kExponentBias + whole - zeros) << 32 | pairs >> 32, bytes) ^ flip;
  out[1] = make_word((pairs & 0xffff'ffff) << 8, minus(bytes, kWordBytes)) ^ flip;
  return out + (bytes > kWordBytes ? 2 : 1);
}

class NumberType final : public SpelledType {
 public:
  explicit NumberType(MarkChoice mark) : mark_(mark) {}

  Word* encode(std::string_view text, Word* out) const override {
    const char point = mark_.mark == DecimalMark::comma ? ',' : '.';
    Word* const end = mark_.mark ? put_plain_number(text, point, out) : nullptr;
    return end != nullptr ? end : SpelledType::encode(text, out);
  }

 protected:
  Spelling spell(std::string_view text, Scratch& scratch) const override {
    constexpr std::int64_t kSmallExponent = 60;
    Scratch digits;
    const DecimalDigits number = read_cell(text, "number", mark_, digits, read_number);
    char* const begin = scratch.reserve(10 + number.digits.size() / 2);
    char* out = begin + 1;
    if (number.digits.empty()) {
      *begin = static_cast<char>(number.infinite ? 0xff : 0x80);
      return {{begin, out}, number.infinite && number.negative};
    }
    *begin = static_cast<char>(kExponentBias +
                               std::clamp(number.exponent, -kSmallExponent, kSmallExponent));
    if (std::abs(number.exponent) >= kSmallExponent) {
      store_big_endian(out, number.exponent);
      out += sizeof number.exponent;
    }
    for (std::size_t i = 0; i < number.digits.size(); i += 2) {
      const int second = i + 1 < number.digits.size() ? number.digits[i + 1] - '0' : 0;
      *out++ = static_cast<char>((number.digits[i] - '0') * 10 + second);
    }
    return {{begin, out}, number.negative};
  }

 private:
  MarkChoice mark_;
};

class SizeType final : public SpelledType {
 public:
  explicit SizeType(MarkChoice mark) : mark_(mark) {}

 protected:
  Spelling spell(std::string_view text, Scratch& scratch) const override {
    return spell_real(read_cell(text, "size such as 512, 1.5K or 2 MB", mark_, scratch, read_size),
                      scratch);
  }

 private:
  MarkChoice mark_;
};

// The one that the user has stated or that alone fits the sample, if there is one.
template <typename Read>
MarkChoice evident_mark(const NumberHints& hints, const CellSample& sample, Read read) {
  if (hints.mark) return {hints.mark};
  const std::vector<DecimalMark> marks = fitting_readings<DecimalMark>(
      {DecimalMark::point, DecimalMark::comma}, sample,
      [&](DecimalMark mark, std::string_view cell) {
        Scratch scratch;
        return read(cell, mark == DecimalMark::comma, scratch).has_value();
      });
  return marks.size() == 1 ? MarkChoice{marks[0], true} : MarkChoice{};
}

template <typename Type, typename Read>
std::unique_ptr<KeyType> settle_mark(const NumberHints& hints, const CellSample& sample,
                                     Read read) {
  const MarkChoice evident = evident_mark(hints, sample, read);
  if (evident.mark) return std::make_unique<Type>(evident);
  auto point = std::make_unique<Type>(MarkChoice{DecimalMark::point});
  if (!hints.comma_is_likely || order_alike(*point, Type({DecimalMark::comma}), sample))
    return point;
  return std::make_unique<Type>(MarkChoice{});
}

}  // namespace

AmountType::AmountType(const NumberHints& hints, const CellSample& sample, std::string label)
    : label_(std::move(label)) {
  const MarkChoice evident = evident_mark(hints, sample, read_number);
  mark_ = evident.mark || hints.comma_is_likely ? evident.mark : DecimalMark::point;
  mark_is_from_rows_ = evident.is_from_rows;
}

Amount AmountType::read(std::string_view cell) const {
  if (cell.empty()) return {};
  const bool negative = cell.starts_with('-');
  const char* const start = cell.data() + (negative ? 1 : 0);
  const std::size_t whole = count_digits<kDigitsInVector>(start, cell.end());
  const char* const mark = start + whole;
  const bool has_mark = mark != cell.end() && mark_ && *mark == decimal_mark();
  const char* const fraction = mark + (has_mark ? 1 : 0);
  const std::size_t places = has_mark ? count_digits<kDigitsInVector>(fraction, cell.end()) : 0;
  if (whole == 0 || fraction + places != cell.end()) return read_any(trim(cell));
  return {negative, value_of_digits(start, whole), value_of_digits(fraction, places),
          static_cast<int>(places)};
}

Amount AmountType::read_any(std::string_view cell) const try {
  if (is_missing(cell)) return {};
  Scratch scratch;
  const DecimalDigits number =
      read_cell(cell, "number", {mark_, mark_is_from_rows_, true}, scratch, read_number);
  const std::int64_t places = std::ssize(number.digits) - number.exponent;
  if (number.infinite)
    throw Error(ErrorCode::bad_input, in_quotes(cell) + " cannot be added; correct the cell");
  if (!number.digits.empty() && std::max(number.exponent, places) > Amount::kDigits) {
    throw Error(ErrorCode::bad_input, in_quotes(cell) + " cannot be added exactly: the limit is " +
                                          std::to_string(Amount::kDigits) +
                                          " digits on each side of the decimal mark");
  }
  const std::int64_t written_places = places + static_cast<std::int64_t>(number.trailing_zeros);
  return {number.negative, number.digits, static_cast<int>(number.exponent),
          static_cast<int>(std::clamp<std::int64_t>(written_places, 0, Amount::kDigits))};
} catch (const Error& error) {
  throw error.with_message(label_ + ": " + error.what());
}

bool is_infinity(std::string_view cell) {
  if (!consume(cell, "-")) consume(cell, "+");
  return equal_ignoring_case(cell, "inf") || equal_ignoring_case(cell, "infinity") || cell == "∞";
}

bool has_decimal_comma(std::string_view cell) {
  Scratch scratch;
  return cell.find(',') != std::string_view::npos && read_number(cell, true, scratch) &&
         !read_number(cell, false, scratch);
}

std::unique_ptr<KeyType> make_number_type(const NumberHints& hints, const CellSample& sample) {
  return settle_mark<NumberType>(hints, sample, read_number);
}

std::unique_ptr<KeyType> make_size_type(const NumberHints& hints, const CellSample& sample) {
  return settle_mark<SizeType>(hints, sample, read_size);
}

}  // namespace spillway
