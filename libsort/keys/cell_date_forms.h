// The forms of dates that are read without a format.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "libsort/keys/cell_instant.h"
#include "libsort/keys/locale.h"

namespace spillway {

std::optional<Instant> read_iso_date(std::string_view text);

// The readings of 01/02/03.
enum class DateOrder { day_first, month_first, year_first };

inline std::string first_part(DateOrder order) {
  return order == DateOrder::day_first ? "day" : order == DateOrder::month_first ? "month" : "year";
}

// Web servers put their stamps in brackets.
inline std::string_view without_brackets(std::string_view text) {
  return text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text;
}

// The parts of a date such as 15/03/2024 or "Mar 15, 2024 9:30 PM", before they are given a
// meaning.
struct WrittenDate {
  struct Number {
    int value = 0;
    std::size_t digits = 0;
  };

  std::array<Number, 3> numbers;
  std::size_t count = 0;
  int named_month = 0;      // From 1, if the month is a word.
  Instant time;             // Since midnight.
  bool lacks_year = false;  // As in syslog.

  // The order counts only if the date itself leaves it open. Nothing if there is no such day.
  [[nodiscard]] std::optional<Instant> read(DateOrder order) const;
  // Whether programs disagree on the century that read() has found.
  [[nodiscard]] bool is_in_either_century(DateOrder order) const;
};

// Knows the names of months and weekdays in English and in the locale's language.
class DateParser {
 public:
  explicit DateParser(const Locale& locale);

  [[nodiscard]] std::optional<WrittenDate> parse(std::string_view text) const;

 private:
  bool take_name(std::string_view& text, WrittenDate& date) const;

  std::vector<std::pair<std::string, int>> names_;  // With the month, or 0 for a word to pass over.
};

}  // namespace spillway
