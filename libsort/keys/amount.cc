#include "libsort/keys/amount.h"

#include <spillway/error.h>

#include <algorithm>
#include <array>

namespace spillway {
namespace {

constexpr auto kWidePowers = [] {
  std::array<__int128_t, Amount::kDigits + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();
constexpr __int128_t kOne = kWidePowers[Amount::kDigits];

void print_digits(__int128_t value, int least_digits, std::string& out) {
  const std::size_t begin = out.size();
  for (; value > UINT64_MAX; value /= 10, --least_digits)
    out += static_cast<char>('0' + value % 10);
  for (auto rest = static_cast<std::uint64_t>(value); rest > 0 || least_digits > 0;
       rest /= 10, --least_digits) {
    out += static_cast<char>('0' + rest % 10);
  }
  std::reverse(out.begin() + static_cast<std::ptrdiff_t>(begin), out.end());
}

}  // namespace

Amount::Amount(bool negative, std::uint64_t whole, std::uint64_t fraction, int places)
    : whole_(whole),
      fraction_(fraction * kWidePowers[kDigits - places]),
      places_(static_cast<std::int8_t>(places)) {
  if (negative) negate();
}

Amount::Amount(bool negative, std::string_view digits, int exponent, int places)
    : places_(static_cast<std::int8_t>(places)) {
  for (const char digit : digits) {
    if (--exponent >= 0) {
      whole_ += (digit - '0') * kWidePowers[exponent];
    } else {
      fraction_ += (digit - '0') * kWidePowers[kDigits + exponent];
    }
  }
  if (negative) negate();
}

void Amount::negate() {
  whole_ = -whole_ - (fraction_ != 0 ? 1 : 0);
  if (fraction_ != 0) fraction_ = kOne - fraction_;
}

void Amount::add(const Amount& other) {
  const Wide fraction = fraction_ + other.fraction_;
  const bool carries = fraction >= kOne;
  Wide whole = 0;
  if (__builtin_add_overflow(whole_ + (carries ? 1 : 0), other.whole_, &whole) ||
      whole >= 100 * kOne || whole < -100 * kOne) {
    throw Error(ErrorCode::limit,
                "a sum has passed the limit of 38 digits before the decimal mark");
  }
  whole_ = whole;
  fraction_ = carries ? fraction - kOne : fraction;
  if (other.places_ > places_) places_ = other.places_;
}

void Amount::print(char decimal_mark, std::string& out) const {
  Amount magnitude = *this;
  if (whole_ < 0) {
    out += '-';
    magnitude.negate();
  }
  print_digits(magnitude.whole_, 1, out);
  if (places_ <= 0) return;
  out += decimal_mark;
  print_digits(magnitude.fraction_ / kWidePowers[kDigits - places_], places_, out);
}

}  // namespace spillway
