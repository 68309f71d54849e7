#include "tools/cli/values.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>

#include "tools/cli/command.h"
#include "tools/cli/text.h"

namespace spillway::cli {
namespace {

using Wide = unsigned __int128;

constexpr std::string_view kUnitLetters = "KMGTPE";

UsageError invalid(std::string_view option, std::string_view text, std::string_view why) {
  return UsageError(concat({"invalid ", option, " '", text, "': ", why}));
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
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
  if (text.empty() || !std::ranges::all_of(text, is_digit)) {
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
  const std::optional<std::uint64_t> unit = unit_bytes(rest);
  if (!unit || (whole.empty() && fraction.empty())) {
    throw invalid(option, text, "expected a size, such as 4096, 512M, 1.5G, 2GB or 100MiB");
  }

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

}  // namespace spillway::cli
