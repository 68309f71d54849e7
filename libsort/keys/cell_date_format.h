// Reads dates as --date-format describes them: by strptime(3), and with fractions of a second.
#pragma once

#include <ctime>
#include <string>
#include <vector>

#include "libsort/keys/cell_instant.h"
#include "libsort/keys/key_type.h"

namespace spillway {

class DateFormat {
 public:
  // Throws Error (invalid_argument) for a format with parts that would be read and then ignored.
  DateFormat(std::string format, LocalePointer locale);

  // Throws Error (bad_input), naming the part of the format that `text` does not fit.
  [[nodiscard]] Instant read(std::string_view text) const;

 private:
  struct Directive {
    char letter = 0;
    std::size_t begin = 0;  // In the format.
    std::size_t end = 0;
  };

  [[nodiscard]] const Directive* find(std::string_view letters) const;
  void check() const;
  std::optional<std::size_t> match(std::string_view text, const std::string& format,
                                   std::tm& parts) const;
  std::string_view cut_fraction(std::string_view& text, Scratch& scratch) const;
  [[nodiscard]] std::string explain(std::string_view text) const;

  std::string format_;
  LocalePointer locale_;
  LocalePointer english_;
  std::vector<Directive> directives_;
  bool has_fraction_ = false;
  bool has_day_of_year_ = false;
  std::string without_fraction_;  // The format without %f and the mark before it.
  std::string before_fraction_;   // Its start, up to where a fraction may stand.
};

}  // namespace spillway
