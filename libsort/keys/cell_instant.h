// What the readers of dates have in common.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "libsort/base/bytes.h"

namespace spillway {

struct Instant {
  std::int64_t seconds = 0;   // Since 1970, in UTC.
  std::string_view fraction;  // Digits, without trailing zeros.

  bool operator==(const Instant&) const = default;
};

inline std::size_t leading_digits(std::string_view text) {
  return std::find_if_not(text.begin(), text.end(), is_digit) - text.begin();
}

// Nothing if there is no such day.
inline std::optional<std::chrono::sys_days> calendar_day(int year, int month, int day) {
  if (month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
  const auto date = std::chrono::year(year) / month / day;
  return date.ok() ? std::optional<std::chrono::sys_days>(date) : std::nullopt;
}

inline std::int64_t seconds_at(std::chrono::sys_days day) {
  return std::chrono::sys_seconds(day).time_since_epoch().count();
}

}  // namespace spillway
