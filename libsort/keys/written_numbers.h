// Reads numbers and sizes as people and spreadsheets write them.
#pragma once

#include <optional>

#include "libsort/keys/amount.h"
#include "libsort/keys/key_type.h"

namespace spillway {

// 0.DIGITS times ten to the exponent. The digits neither start nor end with a zero.
struct DecimalDigits {
  bool negative = false;
  std::string_view digits;
  std::int64_t exponent = 0;
  bool infinite = false;
  std::size_t trailing_zeros = 0;  // As it was written.

  Currency currency = kNoCurrency;

  bool operator==(const DecimalDigits&) const = default;
};

// Both take a trimmed text that is not empty. The digits lie in `scratch`.
std::optional<DecimalDigits> read_number(std::string_view text, bool decimal_comma,
                                         Scratch& scratch);
std::optional<long double> read_size(std::string_view text, bool decimal_comma, Scratch& scratch);

}  // namespace spillway
