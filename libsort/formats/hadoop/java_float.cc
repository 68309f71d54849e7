#include "libsort/formats/hadoop/java_float.h"

#include <array>
#include <charconv>
#include <cmath>
#include <string_view>

namespace spillway {
namespace {

using Digits = std::array<char, 32>;

template <typename Float, typename... Format>
std::string_view format_into(Digits& digits, Float value, Format... format) {
  return {digits.begin(), std::to_chars(digits.begin(), digits.end(), value, format...).ptr};
}

template <typename Float>
void append_plain(std::string& out, Float magnitude) {
  Digits digits;
  const std::string_view text = format_into(digits, magnitude, std::chars_format::fixed);
  out += text;
  if (text.find('.') == std::string_view::npos) out += ".0";
}

template <typename Float>
void append_scientific(std::string& out, Float magnitude) {
  Digits digits;
  std::string_view text = format_into(digits, magnitude, std::chars_format::scientific);
  // The second digit is the closest one, not always 0: the least double is 4.9E-324.
  if (text[1] != '.') text = format_into(digits, magnitude, std::chars_format::scientific, 1);
  const std::size_t exponent = text.find('e');
  out += text.substr(0, exponent);
  out += text[exponent + 1] == '-' ? "E-" : "E";
  out += text.substr(text.find_first_not_of('0', exponent + 2));
}

template <typename Float>
void append_float(std::string& out, Float value) {
  if (std::signbit(value) && !std::isnan(value)) out += '-';
  const Float magnitude = std::abs(value);
  if (!std::isfinite(value)) {
    out += std::isnan(value) ? "NaN" : "Infinity";
  } else if (magnitude == 0 || (magnitude >= Float(1e-3) && magnitude < Float(1e7))) {
    append_plain(out, magnitude);
  } else {
    append_scientific(out, magnitude);
  }
}

}  // namespace

void append_java_float(std::string& out, float value) { append_float(out, value); }
void append_java_float(std::string& out, double value) { append_float(out, value); }

}  // namespace spillway
