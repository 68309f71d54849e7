// Exact sums of decimal numbers.
#pragma once

#include <spillway/key.h>
#include <cstdint>
#include <string>
#include <string_view>

namespace spillway {

using Currency = std::uint8_t;
constexpr Currency kNoCurrency = 0;

// Takes a sign such as $ or EUR off the front of `text`, if one is there.
Currency take_currency(std::string_view& text);
// An Error (bad_input), which says that amounts in them cannot be `use`.
Error mixed_currencies(Currency a, Currency b, std::string_view use);
constexpr std::string_view kUseOfMatchedAmounts =
    "matched by their numbers; use the column as text";

// A sum that fits in 128 bits, as nearly all do. A value of this type may lie at any address.
struct [[gnu::packed, gnu::may_alias]] Amount {
  static constexpr std::int8_t kNoValue = -1;
  static constexpr std::int8_t kTooWide = -2;  // It stands for a value that only a Sum can hold.

  Int128 units = 0;  // Of the last of its places.
  std::int8_t places = kNoValue;
  Currency currency = kNoCurrency;

  // Returns false, having changed nothing, if the result would be too wide. Throws Error
  // (bad_input) if the two have different currencies.
  [[nodiscard]] bool add(const Amount& other) {
    Int128 sum = 0;
    if (other.places != places || other.currency != currency ||
        __builtin_add_overflow(units, other.units, &sum)) [[unlikely]] {
      return add_unlike(other);
    }
    units = sum;
    return true;
  }

 private:
  bool add_unlike(const Amount& other);
};

// A sum of any width. It has as many decimals as the longest of its terms had.
class Sum {
 public:
  static constexpr int kMostDigits = 400;  // Of a term, on each side of its mark. Any double fits.

  Sum() = default;
  explicit Sum(const Amount& amount) : amount_(amount) {}
  // 0.DIGITS times ten to `exponent`, written with `places` decimals, which hold all its digits.
  Sum(bool negative, std::string_view digits, int exponent, int places, Currency currency);

  [[nodiscard]] const Amount& amount() const { return amount_; }
  [[nodiscard]] bool has_value() const { return amount_.places != Amount::kNoValue; }
  void add(const Sum& other);
  void print(char decimal_mark, std::string& out) const;

  // As a record holds it. write() writes into the slack, and both return the end.
  static constexpr std::size_t kMostStoredBytes = 2 * kMostDigits + 64;
  char* write(char* out) const;
  const char* read(const char* in);

 private:
  // As it is written, but without its mark.
  struct Digits {
    bool negative = false;
    std::string text;
    int places = 0;
  };
  [[nodiscard]] Digits digits() const;

  Amount amount_;
  Digits wide_;  // If the amount is too wide.
};

}  // namespace spillway
