#pragma once

#include <chrono>
#include <cstdint>

#include "tools/gen/cursor.h"

namespace spillway::gen {

// As 2024-03-01.
inline void write_date(Cursor& out, std::uint64_t days_since_1970) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days_since_1970))};
  out.digits(static_cast<int>(date.year()), 4).put('-');
  out.digits(static_cast<unsigned>(date.month()), 2).put('-');
  out.digits(static_cast<unsigned>(date.day()), 2);
}

// As 2024-03-01T12:34:56.789012Z.
inline void write_timestamp(Cursor& out, std::uint64_t microseconds_since_1970) {
  const std::uint64_t seconds = microseconds_since_1970 / 1'000'000;
  write_date(out, seconds / 86'400);
  out.put('T').digits(seconds / 3600 % 24, 2).put(':').digits(seconds / 60 % 60, 2);
  out.put(':').digits(seconds % 60, 2).put('.').digits(microseconds_since_1970, 6).put('Z');
}

}  // namespace spillway::gen
