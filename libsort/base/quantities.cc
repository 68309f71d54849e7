#include "libsort/base/quantities.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "libsort/base/text.h"

namespace spillway {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";
constexpr std::string_view kUnitLetters = "KMGTPE";

UsageError invalid(std::string_view option, std::string_view text, std::string_view why) {
  return UsageError("invalid " + std::string(option) + " " + in_quotes(text) + ": " +
                    std::string(why));
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of(kDecimalDigits));
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<std::uint64_t> unit_bytes(std::string_view unit) {
  std::string upper(unit);
  for (char& byte : upper) {
    if (byte >= 'a' && byte <= 'z') byte = static_cast<char>(byte - 'a' + 'A');
  }
  if (upper.empty() || upper == "B") return 1;
  const std::size_t rank = kUnitLetters.find(upper[0]);
  const std::string suffix = upper.substr(1);
  if (rank == std::string_view::npos || !(suffix.empty() || suffix == "B" || suffix == "IB")) {
    return std::nullopt;
  }
  std::uint64_t bytes = 1;
  for (std::size_t i = 0; i <= rank; ++i) bytes *= suffix == "B" ? 1000 : 1024;
  return bytes;
}

}  // namespace

std::uint64_t parse_count(std::string_view option, std::string_view text) {
  if (text.empty() || text.find_first_not_of(kDecimalDigits) != text.npos) {
    throw invalid(option, text, "expected a whole number, such as 1000");
  }
  std::uint64_t count = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), count).ec != std::errc()) {
    throw invalid(option, text, "too large");
  }
  return count;
}

std::uint64_t parse_size(std::string_view option, std::string_view text) {
  std::string_view rest = text;
  const std::string_view whole = take_digits(rest);
  std::string_view fraction;
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    fraction = take_digits(rest);
  }
  const std::optional<std::uint64_t> unit = unit_bytes(trim(rest));
  if (!unit || (whole.empty() && fraction.empty())) {
    throw invalid(option, text, "expected a size, such as 4096, 512M, 1.5G, 2GB or 100MiB");
  }

  using Wide = unsigned __int128;
  // Integers throughout: in floating point, 4.35MB would come out a byte short.
  Wide fraction_bytes = 0;
  for (; !fraction.empty(); fraction.remove_suffix(1)) {
    fraction_bytes = (fraction_bytes + static_cast<Wide>(fraction.back() - '0') * *unit) / 10;
  }
  Wide whole_bytes = 0;
  for (const char digit : whole) {
    whole_bytes = whole_bytes * 10 + static_cast<Wide>(digit - '0') * *unit;
    if (whole_bytes + fraction_bytes > std::numeric_limits<std::uint64_t>::max()) {
      throw invalid(option, text, "too large");
    }
  }
  return static_cast<std::uint64_t>(whole_bytes + fraction_bytes);
}

std::optional<std::uint64_t> size_with_unit(std::string_view text) try {
  if (text.find_first_not_of("0123456789. \t") == text.npos) return std::nullopt;
  return parse_size("size", text);
} catch (const UsageError&) {
  return std::nullopt;
}

double parse_rate(std::string_view option, std::string_view text) {
  std::string size(text.ends_with("/s") ? text.substr(0, text.size() - 2) : text);
  const bool counts_bits = size.ends_with("bit") || size.ends_with("bps");
  if (size.ends_with("Kb") || size.ends_with("Mb") || size.ends_with("Gb"))
    throw invalid(option, text, "that may be bits or bytes; write it as in 10Gbit/s or 1.25GB/s");
  if (counts_bits) size.replace(size.size() - 3, 3, "B");
  const std::uint64_t bytes = parse_size(option, size) / (counts_bits ? 8 : 1);
  if (bytes < 64 * 1024)
    throw invalid(option, text, "expected at least 64K a second; add a unit, as in 125M");
  return static_cast<double>(bytes);
}

double parse_duration(std::string_view option, std::string_view text) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"µs", 1e-6}, {"ns", 1e-9}};
  double count = -1;
  const std::string_view unit =
      trim({std::from_chars(text.begin(), text.end(), count).ptr, text.end()});
  if (count == 0 && unit.empty()) return 0;
  for (const auto& [name, seconds] : kUnits) {
    if (count >= 0 && count * seconds <= 10 && equal_ignoring_case(unit, name))
      return count * seconds;
  }
  throw invalid(option, text, "expected a time of up to 10s with its unit, such as 8ms or 100us");
}

}  // namespace spillway
