// Exact sums of decimal numbers, in a fixed number of bytes.
#pragma once

#include <cstdint>
#include <string>

namespace spillway {

// A value of this type may lie at any address.
class [[gnu::packed, gnu::may_alias]] Amount {
 public:
  static constexpr int kDigits = 36;  // On each side of the decimal mark.

  // Has no value, until one is added.
  Amount() = default;
  // `whole` and `places` digits of `fraction`, at most 18.
  Amount(bool negative, std::uint64_t whole, std::uint64_t fraction, int places);
  // 0.DIGITS times ten to `exponent`, written with `places` decimals. Its digits fit.
  Amount(bool negative, std::string_view digits, int exponent, int places);

  [[nodiscard]] bool has_value() const { return places_ >= 0; }
  // Throws Error (limit) if the sum has more than 38 digits before the mark.
  void add(const Amount& other);
  // With as many decimals as the longest of its terms had.
  void print(char decimal_mark, std::string& out) const;

 private:
  __extension__ using Wide = __int128;

  void negate();

  Wide whole_ = 0;     // Rounded down.
  Wide fraction_ = 0;  // In units of the last of kDigits places.
  std::int8_t places_ = -1;
};

}  // namespace spillway
