// The number and size types of cells, and the terms of sums.
#include "libsort/keys/cell_types.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/digits.h"
#include "libsort/keys/numbers.h"
#include "libsort/keys/written_numbers.h"

namespace spillway {
namespace {

// Reads a cell with read(text, decimal_comma, scratch). If that fails, the error tells whether the
// other decimal mark would have made sense of it.
template <typename Read>
auto read_cell(std::string_view text, const char* misfit, const NumberSpelling& spelling,
               Scratch& scratch, Read read) {
  const std::optional<DecimalMark> mark = spelling.known_mark();
  const bool decimal_comma = mark == DecimalMark::comma;
  const auto value = read(text, decimal_comma, scratch);
  if (value && mark) return *value;
  Scratch other_scratch;
  const auto other = read(text, !decimal_comma, value ? other_scratch : scratch);
  if (!mark && spelling.later_mark && value.has_value() != other.has_value()) {
    char none = '\0';
    spelling.later_mark->compare_exchange_strong(none, value ? '.' : ',');
    return read_cell(text, misfit, spelling, scratch, read);
  }
  const bool is_harmless =
      spelling.sole_mark != 0 ? text.find(spelling.sole_mark) != text.npos : other == value;
  if (value && (!other || is_harmless)) return *value;
  if (!value && other && !mark && spelling.sole_mark == 0) return *other;

  std::string problem = misfit;
  if (other && !mark) {
    problem = spelling.sole_mark != 0 ? " leaves the first rows ambiguous" : " is ambiguous";
    problem +=
        "; add --decimal-comma if the comma is the decimal mark and points mark "
        "thousands, or --decimal-point if it is the other way round";
  } else if (other) {
    problem.resize(problem.find(';'));
    problem += decimal_comma ? " with a decimal comma" : " with a decimal point";
    if (spelling.is_from_rows) problem += ", which the first rows have";
    problem += decimal_comma ? "; correct the cell, or use --decimal-point"
                             : "; correct the cell, or use --decimal-comma";
  }
  throw Error(ErrorCode::bad_input, in_quotes(text) + problem);
}

// A number of JSON has a decimal point, whatever the strings of its column have.
const NumberSpelling& spelling_of(const Cell& cell, const NumberSpelling& usual) {
  static const NumberSpelling kJson{DecimalMark::point};
  return cell.kind == Cell::Kind::number ? kJson : usual;
}

// How the plain numbers of a column are written.
struct PlainSpelling {
  PlainSpelling() = default;  // As in JSON.
  explicit PlainSpelling(const NumberSpelling& spelling) {
    if (const std::optional<DecimalMark> known = spelling.known_mark()) {
      mark = static_cast<char>(*known);
    } else {
      doubtful_places = spelling.sole_mark != 0 ? UINT32_MAX : UINT32_MAX - 1;
    }
  }

  char mark = '.';
  std::uint32_t doubtful_places = 0;  // A bit for each number of them that needs a closer look.
};

// A number such as -12.50, of fewer than 32 bytes.
struct PlainNumber {
  // It reads into the slack, and has no branch for each digit.
  PlainNumber(const Cell& cell, PlainSpelling spelling)
      : negative(*cell.text.data() == '-'), start(cell.text.data() + (negative ? 1 : 0)) {
    const std::size_t size = cell.text.end() - start;
    if (size >= 2 * kDigitsInVector) return;
    if (cell.kind == Cell::Kind::number) spelling = PlainSpelling();
    const std::uint64_t end = std::uint64_t{1} << size;
    const std::uint64_t others = ~flag_bits<2 * kDigitsInVector>(start, [](Vector bytes) {
      return (bytes >= '0') & (bytes <= '9');
    }) & (end - 1);
    whole = std::countr_zero(others | end);
    places = minus(size, whole + 1);
    is_valid = whole > 0 && (others & (others - 1)) == 0 &&
               std::min<std::uint64_t>(others, start[whole] != spelling.mark ? 1 : 0) == 0 &&
               (spelling.doubtful_places >> places & 1) == 0;
  }

  [[nodiscard]] std::size_t digits() const { return whole + places; }
  // Without the mark, and with zeros after the last. They fit in a vector.
  [[nodiscard]] Vector digits_from(std::size_t first) const {
    const Vector before_mark = digit_mask(minus(whole, first));
    return (load<Vector>(start + first) & before_mark) |
           (load<Vector>(start + first + 1) & ~before_mark & digit_mask(digits() - first));
  }

  bool negative;
  const char* start;
  std::size_t whole = 0;
  std::size_t places = 0;
  bool is_valid = false;
};

// The key of a number is its exponent, in one byte if it is small, and then its digits. Each pair
// of those takes a byte, whose lowest bit says that more follow. A negative one is complemented.
constexpr int kExponentBias = 0xc0;
constexpr char kZeroKey = '\x80';

char* put_key(const PlainNumber& number, char* out) {
  const std::uint64_t not_zero = flag_bits(number.digits_from(0) != 0);
  *out = kZeroKey;
  if (not_zero == 0) return out + 1;
  const std::size_t zeros = std::countr_zero(not_zero);
  const std::size_t bytes = (std::bit_width(not_zero) - zeros + 1) / 2;
  using Halves = std::uint16_t __attribute__((vector_size(16)));
  using Pairs = std::uint8_t __attribute__((vector_size(8)));
  const Halves sums = Halves(number.digits_from(zeros)) * (10 << 8 | 1) >> 8;
  const auto pairs = std::bit_cast<std::uint64_t>(__builtin_convertvector(sums, Pairs));
  const std::uint64_t go_on = 0x0001'0101'0101'0101 >> 8 * (8 - bytes);
  const std::uint64_t flip = number.negative ? UINT64_MAX : 0;
  *out = static_cast<char>((kExponentBias + number.whole - zeros) ^ flip);
  store(out + 1, (2 * pairs + go_on) ^ flip);
  return out + 1 + bytes;
}

DecimalDigits digits_of_cell(std::string_view text, const NumberSpelling& spelling,
                             Scratch& scratch) {
  return read_cell(text, " is not a number; correct the cell, or sort the column as text", spelling,
                   scratch, read_number);
}

class NumberType final : public CellType {
 public:
  NumberType(const NumberSpelling& spelling, SharedCurrency currency)
      : spelling_(spelling), currency_(std::move(currency)) {}

  std::size_t put_plain(std::span<const Cell> cells, std::span<char*> ends,
                        bool descending) const override {
    return put_each(cells, ends, descending,
                    [spelling = PlainSpelling(spelling_)](const Cell& cell, char* out) {
                      const PlainNumber number(cell, spelling);
                      return number.is_valid && number.digits() <= kDigitsInVector
                                 ? put_key(number, out)
                                 : nullptr;
                    });
  }

  char* put(std::string_view text, char* out) const override {
    constexpr std::int64_t kSmallExponent = 60;
    Scratch scratch;
    const DecimalDigits number = digits_of_cell(text, spelling_, scratch);
    if (currency_ && number.currency != kNoCurrency) check_currency(number.currency);
    char* const begin = out++;
    const std::string_view digits = number.digits;
    if (digits.empty() && !number.infinite) {
      *begin = kZeroKey;
      return out;
    }
    *begin = static_cast<char>(
        number.infinite
            ? 0xfe
            : kExponentBias + std::clamp(number.exponent, -kSmallExponent, kSmallExponent));
    if (std::abs(number.exponent) >= kSmallExponent) {
      store_big_endian(out, number.exponent);
      out += sizeof number.exponent;
    }
    for (std::size_t i = 0; i < digits.size(); i += 2) {
      const int pair = (digits[i] - '0') * 10 + (i + 1 < digits.size() ? digits[i + 1] - '0' : 0);
      *out++ = static_cast<char>(2 * pair + (i + 2 < digits.size() ? 1 : 0));
    }
    if (number.negative) complement(begin, out);
    return out;
  }

 private:
  void check_currency(Currency currency) const {
    Currency first = *currency_;
    if (first == kNoCurrency && currency_->compare_exchange_strong(first, currency)) return;
    if (first != currency) throw mixed_currencies(first, currency, kUseOfMatchedAmounts);
  }

  NumberSpelling spelling_;
  SharedCurrency currency_;
};

class FloatType final : public CellType {
 public:
  explicit FloatType(const NumberSpelling& spelling) : spelling_(spelling) {}

  char* put(std::string_view text, char* out) const override {
    constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
    const double value = read_float(text, spelling_) + 0.0;
    const auto bits = std::isnan(value) ? kSign - 1 : std::bit_cast<std::uint64_t>(value);
    *out++ = kZeroKey;
    store_big_endian(out, (bits & kSign) != 0 ? ~bits : bits | kSign);
    return out + sizeof bits;
  }

 private:
  NumberSpelling spelling_;
};

class SizeType final : public CellType {
 public:
  explicit SizeType(const NumberSpelling& spelling) : spelling_(spelling) {}

  char* put(std::string_view text, char* out) const override {
    Scratch scratch;
    const auto [bytes, negative] =
        spell_real(read_cell(text,
                             " is not a size such as 512, 1.5K or 2 MB; correct the cell, or sort "
                             "the column as text",
                             spelling_, scratch, read_size),
                   scratch);
    char* const end = put_escaped(bytes, out);
    if (negative) complement(out, end);
    return end;
  }

 private:
  NumberSpelling spelling_;
};

}  // namespace

void AmountType::read(std::span<const Cell> cells, std::span<Amount> amounts) const {
  run_hot_loop([=, this, spelling = PlainSpelling(spelling_)] {
    for (std::size_t row = 0; row < cells.size(); ++row) {
      const PlainNumber number(cells[row], spelling);
      if (!number.is_valid || std::max(number.whole, number.places) > kDigitsInVector)
          [[unlikely]] {
        amounts[row] = read_amount(cells[row]);
        continue;
      }
      const std::int8_t sign = number.negative ? -1 : 1;
      const auto places = static_cast<std::int8_t>(number.places);
      if (number.digits() <= kDigitsInVector) [[likely]] {
        const auto units =
            static_cast<std::int64_t>(value_of_padded(number.digits_from(0), number.digits()));
        amounts[row] = {Int128{sign * units}, places};
        continue;
      }
      const Int128 whole = value_of_digits(number.start, number.whole);
      amounts[row] = {sign * (whole * kPowersOfTen[places] +
                              value_of_digits(number.start + number.whole + 1, places)),
                      places};
    }
  });
}

Amount AmountType::read_amount(const Cell& cell) const { return read_sum(cell).amount(); }

Sum AmountType::read_sum(const Cell& cell) const try {
  const std::string_view text = trim(cell.text);
  if (is_missing(text)) return {};
  Scratch scratch;
  const DecimalDigits number = read_cell(text, " is not a number; correct the cell",
                                         spelling_of(cell, spelling_), scratch, read_number);
  if (number.infinite)
    throw Error(ErrorCode::bad_input, in_quotes(text) + " cannot be added; correct the cell");
  const std::int64_t exponent =
      number.digits.empty() ? std::clamp<std::int64_t>(number.exponent, -Sum::kMostDigits, 0)
                            : number.exponent;
  const std::int64_t places = std::ssize(number.digits) - exponent;
  if (std::max(exponent, places) > Sum::kMostDigits) {
    throw Error(ErrorCode::bad_input, in_quotes(text) + " cannot be added exactly: the limit is " +
                                          std::to_string(Sum::kMostDigits) +
                                          " digits on each side of the decimal mark");
  }
  const std::int64_t written_places = places + static_cast<std::int64_t>(number.trailing_zeros);
  return {number.negative, number.digits, static_cast<int>(exponent),
          static_cast<int>(std::clamp<std::int64_t>(written_places, 0, Sum::kMostDigits)),
          number.currency};
} catch (const Error& error) {
  throw error.with_prefix(label_ + ": ");
}

double read_float(std::string_view text, const NumberSpelling& spelling) {
  double value = 0;
  if (spelling.known_mark() == DecimalMark::point) {
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
    if (end == text.end() && failure == std::errc()) return value;
  }
  if (is_nan(text)) return std::numeric_limits<double>::quiet_NaN();
  Scratch scratch;
  const DecimalDigits number = digits_of_cell(text, spelling, scratch);
  Scratch room;
  char* const begin = room.reserve(number.digits.size() + 32);
  char* end = copy_exactly(copy_exactly(copy_exactly(begin, "0.0"), number.digits), "e");
  end = std::to_chars(end, end + 24, number.exponent + 1).ptr;
  if (number.infinite) {
    value = std::numeric_limits<double>::infinity();
  } else if (std::from_chars(begin, end, value).ec != std::errc()) {
    throw Error(ErrorCode::bad_input,
                in_quotes(text) + " is beyond the range of a float; use the column as text");
  }
  return number.negative ? -value : value;
}

bool is_same_number(double value, std::string_view text, const NumberSpelling& spelling) {
  std::array<Scratch, 3> scratch;
  char* const shortest = scratch[0].reserve(32);
  const DecimalDigits written = digits_of_cell(text, spelling, scratch[1]);
  const DecimalDigits held =
      digits_of_cell({shortest, std::to_chars(shortest, shortest + 32, value).ptr},
                     {DecimalMark::point}, scratch[2]);
  return written.digits == held.digits &&
         (held.digits.empty() || written.exponent == held.exponent);
}

std::unique_ptr<CellType> make_float_type(const NumberSpelling& spelling) {
  return std::make_unique<FloatType>(spelling);
}

bool fits_mark(std::string_view cell, ColumnSpec::Type type, DecimalMark mark) {
  Scratch scratch;
  const bool is_comma = mark == DecimalMark::comma;
  return type == ColumnSpec::Type::size ? read_size(cell, is_comma, scratch).has_value()
                                        : read_number(cell, is_comma, scratch).has_value();
}

std::unique_ptr<CellType> make_number_type(const NumberSpelling& spelling,
                                           SharedCurrency currency) {
  return std::make_unique<NumberType>(spelling, std::move(currency));
}

std::unique_ptr<CellType> make_size_type(const NumberSpelling& spelling) {
  return std::make_unique<SizeType>(spelling);
}

}  // namespace spillway
