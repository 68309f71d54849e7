#include "libsort/keys/amount.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "libsort/base/bytes.h"
#include "libsort/base/text.h"

namespace spillway {
namespace {

// A currency's number is its place here, from 1. Records store it, so new ones go at the end.
constexpr std::array<std::string_view, 3> kCurrencySigns[] = {{"$", "US$", "USD"},
                                                              {"€", "EUR"},
                                                              {"£", "GBP"},
                                                              {"¥", "JPY"},
                                                              {"CHF", "Fr."},
                                                              {"kr.", "kr"},
                                                              {"₹"},
                                                              {"₩"},
                                                              {"₽"},
                                                              {"₺"},
                                                              {"R$"},
                                                              {"zł"},
                                                              {"Kč"},
                                                              {"Ft"}};

constexpr int kNarrowDigits = 38;

// Returns false if the result does not fit.
bool scale_up(Int128& units, int places) {
  for (; places > 0; --places) {
    if (units > Int128{~Uint128{0} / 20} || units < -Int128{~Uint128{0} / 20}) return false;
    units *= 10;
  }
  return true;
}

// The first byte of a stored sum is its places, plus 2. The second is its currency, and perhaps
// this, which says that its units take 16 bytes and not 8.
constexpr Currency kHasLongUnits = 0x80;

}  // namespace

Currency take_currency(std::string_view& text) {
  for (std::size_t number = 0; number < std::size(kCurrencySigns); ++number) {
    for (const std::string_view sign : kCurrencySigns[number]) {
      if (!sign.empty() && consume(text, sign)) return static_cast<Currency>(number + 1);
    }
  }
  return kNoCurrency;
}

Error mixed_currencies(Currency a, Currency b, std::string_view use) {
  std::string text = "the currencies ";
  text.append(kCurrencySigns[std::min(a, b) - 1][0])
      .append(" and ")
      .append(kCurrencySigns[std::max(a, b) - 1][0]);
  return {ErrorCode::bad_input, text.append(" cannot be ").append(use)};
}

bool Amount::add_unlike(const Amount& other) {
  if (currency != other.currency && currency != kNoCurrency && other.currency != kNoCurrency)
    throw mixed_currencies(currency, other.currency,
                           "added; convert them, or group the rows by currency");
  if (places == kTooWide || other.places == kTooWide) return false;
  if (other.places == kNoValue) return true;
  const std::int8_t most_places = places > other.places ? places : other.places;
  Int128 sum = units;
  Int128 term = other.units;
  if (!scale_up(sum, most_places - places) || !scale_up(term, most_places - other.places) ||
      __builtin_add_overflow(sum, term, &sum))
    return false;
  *this = {sum, most_places, currency != kNoCurrency ? currency : other.currency};
  return true;
}

Sum::Sum(bool negative, std::string_view digits, int exponent, int places, Currency currency) {
  const int zeros = exponent + places - static_cast<int>(digits.size());
  if (exponent + places > kNarrowDigits || places > kNarrowDigits) {
    amount_ = {0, Amount::kTooWide, currency};
    wide_ = {negative, std::string(digits).append(std::max(zeros, 0), '0'), places};
    return;
  }
  Int128 units = 0;
  for (const char digit : digits) units = 10 * units + (digit - '0');
  scale_up(units, zeros);
  amount_ = {negative ? -units : units, static_cast<std::int8_t>(places), currency};
}

Sum::Digits Sum::digits() const {
  if (amount_.places == Amount::kTooWide) return wide_;
  Digits digits{amount_.units < 0, "", std::max<int>(amount_.places, 0)};
  Uint128 rest = digits.negative ? 0 - static_cast<Uint128>(amount_.units)
                                 : static_cast<Uint128>(amount_.units);
  for (; rest > 0; rest /= 10) digits.text += static_cast<char>('0' + rest % 10);
  std::ranges::reverse(digits.text);
  return digits;
}

void Sum::add(const Sum& other) {
  const bool is_narrow = amount_.places != Amount::kTooWide;
  // Two amounts that are too wide would pass for alike.
  if ((is_narrow || amount_.currency != other.amount_.currency) && amount_.add(other.amount_))
    return;
  Digits sum = digits();
  Digits term = other.digits();
  const int places = std::max(sum.places, term.places);
  for (Digits* const it : {&sum, &term})
    it->text.append(places - std::exchange(it->places, places), '0');
  const std::size_t size = std::max(sum.text.size(), term.text.size()) + 1;
  for (Digits* const it : {&sum, &term}) it->text.insert(0, size - it->text.size(), '0');
  if (sum.text < term.text) std::swap(sum, term);
  const int sign = sum.negative == term.negative ? 1 : -1;
  int carry = 0;
  for (std::size_t at = size; at-- > 0;) {
    const int digit = sum.text[at] - '0' + sign * (term.text[at] - '0') + carry + 10;
    sum.text[at] = static_cast<char>('0' + digit % 10);
    carry = digit / 10 - 1;
  }
  sum.text.erase(0, sum.text.find_first_not_of('0'));
  wide_ = std::move(sum);
  amount_ = {0, Amount::kTooWide,
             amount_.currency != kNoCurrency ? amount_.currency : other.amount_.currency};
}

void Sum::print(char decimal_mark, std::string& out) const {
  const auto print_digits = [&](bool negative, std::string_view text, std::size_t places) {
    if (negative && !text.empty()) out += '-';
    const std::size_t whole = minus(text.size(), places);
    out += whole > 0 ? text.substr(0, whole) : "0";
    if (places == 0) return;
    out += decimal_mark;
    if (places > text.size()) out.append(places - text.size(), '0');
    out += text.substr(whole);
  };
  const Int128 units = amount_.units;
  if (amount_.places == Amount::kTooWide || units > INT64_MAX || units < -INT64_MAX) {
    const Digits all = digits();
    return print_digits(all.negative, all.text, all.places);
  }
  std::array<char, 20> text;
  char* const end =
      std::to_chars(text.begin(), text.end(), std::abs(static_cast<std::int64_t>(units))).ptr;
  print_digits(units < 0, {text.data(), end}, amount_.places);
}

char* Sum::write(char* out) const {
  const Int128 units = amount_.units;
  const bool is_long = units != static_cast<std::int64_t>(units);
  *out++ = static_cast<char>(amount_.places - Amount::kTooWide);
  *out++ = static_cast<char>(amount_.currency | (is_long ? kHasLongUnits : 0));
  if (amount_.places != Amount::kTooWide) {
    store(out, units);
    return out + (is_long ? sizeof(Int128) : sizeof(std::int64_t));
  }
  const std::array head = {static_cast<std::uint16_t>(wide_.negative ? 1 : 0),
                           static_cast<std::uint16_t>(wide_.places),
                           static_cast<std::uint16_t>(wide_.text.size())};
  store(out, head);
  return copy_exactly(out + sizeof head, wide_.text);
}

const char* Sum::read(const char* in) {
  const bool is_long = (in[1] & kHasLongUnits) != 0;
  amount_ = {0, static_cast<std::int8_t>(in[0] + Amount::kTooWide),
             static_cast<Currency>(in[1] & (kHasLongUnits - 1))};
  in += 2;
  if (amount_.places != Amount::kTooWide) {
    amount_.units = is_long ? load<Int128>(in) : load<std::int64_t>(in);
    return in + (is_long ? sizeof(Int128) : sizeof(std::int64_t));
  }
  const auto head = load<std::array<std::uint16_t, 3>>(in);
  wide_ = {head[0] != 0, std::string(in + sizeof head, head[2]), head[1]};
  return in + sizeof head + head[2];
}

}  // namespace spillway
