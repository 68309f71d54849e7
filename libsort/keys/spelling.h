// How a column writes its numbers or dates.
//
// Of the ways to read a column, those stay that fit its first cells in every input. If several
// stay and may give different results, a cell must mean the same in all of them, or it is refused
// with the option that decides.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "libsort/keys/cell_date_forms.h"
#include "libsort/keys/column_spec.h"
#include "libsort/keys/key_type.h"

namespace spillway {

enum class DecimalMark : char { point = '.', comma = ',' };

struct NumberSpelling {
  std::optional<DecimalMark> mark;  // Without one, a cell must have only one meaning.
  bool is_from_rows = false;
  // If set, all cells are like 12.500, with this mark. Either reading orders those alike.
  char sole_mark = 0;
  // If the first cells had no mark: that of the first later one that fits only one.
  std::shared_ptr<std::atomic<char>> later_mark;

  [[nodiscard]] std::optional<DecimalMark> known_mark() const {
    const char later = later_mark ? later_mark->load() : '\0';
    return later != '\0' ? static_cast<DecimalMark>(later) : mark;
  }
};

struct DateSpelling {
  std::string format;  // If it is not empty, the rest does not count.
  std::vector<DateOrder> orders = {DateOrder::day_first, DateOrder::month_first,
                                   DateOrder::year_first};
  // For stamps without a year: the month that they start with, from 1. Otherwise 0.
  int first_month = 0;
  // A bit for each month whose stamps are known to be before or after the others.
  unsigned placed_months = ~0U;
};

struct Spelling {
  NumberSpelling numbers;
  DateSpelling dates;
};

class SpellingFinder {
 public:
  // What becomes of a column's values.
  enum class Use {
    ordered,   // Two readings are alike if they order the cells alike.
    measured,  // They are added, or matched with another table's.
  };

  // `stated` has what the user has said.
  SpellingFinder(const ColumnSpec& spec, Spelling stated, LocalePointer locale);

  // Whether further cells could tell it anything.
  [[nodiscard]] bool is_open() const;
  // Slack follows it.
  void add(std::string_view cell);
  // Such a number keeps its value whatever the spelling is, so the readings may order it
  // differently.
  void add_json_number() { has_json_numbers_ = true; }
  // Makes stamps without a year mean the same in both.
  void share_months(SpellingFinder& other) { months_ = other.months_ |= months_; }

  // `is_whole` says that it has seen every cell, and `usual_mark` is one that the rest of the table
  // proves. Throws Error (bad_input) if stamps may start in either of several months.
  [[nodiscard]] Spelling settle(Use use, bool is_whole,
                                std::optional<DecimalMark> usual_mark) const;

 private:
  [[nodiscard]] bool orders_alike(const Spelling& a, const Spelling& b) const;
  void add_date(std::string_view cell);

  ColumnSpec spec_;
  Spelling stated_;
  LocalePointer locale_;
  std::optional<DateParser> parser_;
  std::vector<DecimalMark> marks_ = {DecimalMark::point, DecimalMark::comma};
  std::vector<DateOrder> orders_ = DateSpelling().orders;
  bool has_json_numbers_ = false;
  bool has_written_dates_ = false;
  unsigned months_ = 0;  // A bit for each in which there is a stamp without a year.
  std::optional<char> sole_mark_;
  std::size_t count_ = 0;
  std::vector<std::string> cells_;  // The first few thousand.
};

// As --debug says it. Empty for a type that has only one spelling.
std::string describe(const ColumnSpec& spec, const Spelling& spelling);

}  // namespace spillway
