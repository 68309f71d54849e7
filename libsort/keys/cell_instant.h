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

// The commonest forms, 2024-02-29 and that with 12:30:59 after it, without a branch for each digit.
// Reads into the slack.
inline std::optional<std::int64_t> read_plain_stamp(std::string_view text) {
  constexpr std::size_t kDayBytes = 10;
  const bool has_time = text.size() == 19 || (text.size() == 20 && text.back() == 'Z');
  if (!has_time && text.size() != kDayBytes) return std::nullopt;
  const std::uint64_t digits = flag_bits<2 * sizeof(Vector)>(
      text.data(), [](Vector bytes) { return (bytes >= '0') & (bytes <= '9'); });
  const std::uint64_t wanted = has_time ? 0b110'1101'1011'0110'1111 : 0b11'0110'1111;
  if ((digits & wanted) != wanted || text[4] != '-' || text[7] != '-') return std::nullopt;
  const auto pair = [&](std::size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
  const auto day = calendar_day(pair(0) * 100 + pair(2), pair(5), pair(8));
  if (!day) return std::nullopt;
  if (!has_time) return seconds_at(*day);
  const bool is_time = (text[kDayBytes] == ' ' || text[kDayBytes] == 'T') && text[13] == ':' &&
                       text[16] == ':' && pair(11) < 24 && pair(14) < 60 && pair(17) < 60;
  if (!is_time) return std::nullopt;
  return seconds_at(*day) + pair(11) * 3600 + pair(14) * 60 + pair(17);
}

}  // namespace spillway
