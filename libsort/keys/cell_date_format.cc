#include "libsort/keys/cell_date_format.h"

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/locale.h"

namespace spillway {

DateFormat::DateFormat(std::string format, LocalePointer locale)
    : format_(std::move(format)),
      locale_(std::move(locale)),
      english_(std::make_shared<Locale>("C")),
      without_fraction_(format_) {
  for (std::size_t at = format_.find('%'); at != std::string::npos; at = format_.find('%', at)) {
    const std::size_t letter =
        std::min(format_.find_first_not_of("EO_-^#0123456789", at + 1), format_.size());
    directives_.push_back({format_.c_str()[letter], at, letter + 1});
    at = letter + 1;
  }
  check();
  has_day_of_year_ = find("j") != nullptr;
  if (const Directive* const fraction = find("fN")) {
    has_fraction_ = true;
    before_fraction_ = format_.substr(0, fraction->begin);
    if (before_fraction_.ends_with('.') || before_fraction_.ends_with(',')) {
      before_fraction_.pop_back();
    }
    without_fraction_ = before_fraction_ + format_.substr(fraction->end);
  } else if (const Directive* const seconds = find("STs")) {
    before_fraction_ = format_.substr(0, seconds->end);
  }
}

const DateFormat::Directive* DateFormat::find(std::string_view letters) const {
  const auto found = std::find_if(directives_.begin(), directives_.end(), [&](Directive directive) {
    return letters.find(directive.letter) != std::string_view::npos;
  });
  return found == directives_.end() ? nullptr : &*found;
}

void DateFormat::check() const {
  const auto refuse_if = [&](bool is_wrong, const std::string& problem) {
    if (!is_wrong) return;
    throw Error(ErrorCode::invalid_argument,
                "invalid --date-format " + in_quotes(format_) + ": " + problem);
  };
  refuse_if(find("GgUVW") != nullptr,
            "week numbers are not read; leave the format out for dates like 2024-W09");
  refuse_if(find("Z") != nullptr, "names of time zones are not read; use %z for an offset");
  constexpr std::string_view kKnown = "%aAbBcCdDeFfhHIjklmMNnprRsStTuwxXyYz";
  for (const auto [letter, begin, end] : directives_) {
    refuse_if(kKnown.find(letter) == std::string_view::npos,
              in_quotes(format_.substr(begin, end - begin)) + " is not in strptime(3)");
  }
  refuse_if(find("p") && !find("Il"), "%p needs the hour as %I");
  refuse_if(find("fN") && !find("STs"), "%f needs the seconds, as in %S.%f");
  refuse_if(!find("bBcCdDeFhHIjklmMrRsSTxXyY"), "it has no part of a date or a time");
}

// The length of the start of `text` that fits. English is tried too, since in a locale without AM
// and PM, %p matches only the empty string.
std::optional<std::size_t> DateFormat::match(std::string_view text, const std::string& format,
                                             std::tm& parts) const {
  Scratch scratch;
  const char* const copy = scratch.terminated(text);
  std::optional<std::size_t> longest;
  for (const Locale* const locale : {locale_.get(), english_.get()}) {
    std::tm found{.tm_mday = 1,
                  .tm_year = 100};  // 2000, so that 29 February passes without a year.
    const char* const end = strptime_l(copy, format.c_str(), &found, locale->handle());
    if (end == nullptr || longest >= static_cast<std::size_t>(end - copy)) continue;
    longest = end - copy;
    parts = found;
    if (longest == text.size()) break;
  }
  return longest;
}

// strptime() knows no fractions, so this takes the fraction out of `text` and returns its digits.
std::string_view DateFormat::cut_fraction(std::string_view& text, Scratch& scratch) const {
  std::tm parts{};
  const std::optional<std::size_t> before = match(text, before_fraction_, parts);
  if (before_fraction_.empty() || !before) return {};
  std::string_view rest = text.substr(*before);
  const bool has_mark = consume(rest, ".") || consume(rest, ",");
  const std::string_view digits = rest.substr(0, leading_digits(rest));
  if (digits.empty() || (!has_mark && !has_fraction_)) return {};
  char* const begin = scratch.reserve(text.size());
  text = {begin, std::copy(digits.end(), text.end(), begin + text.copy(begin, *before))};
  return digits.substr(0, digits.find_last_not_of('0') + 1);
}

Instant DateFormat::read(std::string_view text) const {
  const auto misfit = [&](const std::string& problem) {
    return Error(ErrorCode::bad_input, in_quotes(text) + " is not a date in the --date-format " +
                                           in_quotes(format_) + ": " + problem);
  };
  std::tm parts{};
  std::string_view fraction;
  if (has_fraction_ || match(text, format_, parts) != text.size()) {
    Scratch scratch;
    std::string_view whole = text;
    fraction = cut_fraction(whole, scratch);
    if (match(whole, without_fraction_, parts) != whole.size()) throw misfit(explain(whole));
  }
  const int year = parts.tm_year + 1900;
  // %Y takes "24" for the year 24, which is never meant.
  if (year < 100) throw misfit("%Y is a year of four digits, and %y one of two");
  if (year > 9999) throw misfit("its year is past 9999; correct the cell");
  std::optional<std::chrono::sys_days> day = calendar_day(year, parts.tm_mon + 1, parts.tm_mday);
  if (has_day_of_year_) {
    day = std::chrono::sys_days(std::chrono::year(year) / 1 / 1) + std::chrono::days(parts.tm_yday);
    if (parts.tm_yday == 365 && !std::chrono::year(year).is_leap()) day.reset();
  }
  if (!day) throw misfit("there is no such day; correct the cell");
  return {
      seconds_at(*day) + parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec - parts.tm_gmtoff,
      fraction};
}

// Matches more and more of the format, to find the first part that fails.
std::string DateFormat::explain(std::string_view text) const {
  const std::string& format = without_fraction_;
  std::size_t matched = 0;
  std::string part;
  std::tm parts{};
  for (std::size_t end = 0; end < format.size(); end += part.size()) {
    const std::size_t last =
        format[end] == '%' ? format.find_first_not_of("EO_-^#0123456789", end + 1) : end;
    const bool follows_short_year = part == "%y";
    part = format.substr(end, last + 1 - end);
    if (const auto size = match(text, format.substr(0, end + part.size()), parts)) {
      matched = *size;
    } else if (matched == text.size()) {
      return "it ends before " + in_quotes(format.substr(end));
    } else if (follows_short_year && is_digit(text[matched])) {
      return "%y is a year of two digits, and %Y one of four";
    } else {
      return in_quotes(part) + " does not match at " + in_quotes(text.substr(matched));
    }
  }
  const std::string_view rest = text.substr(matched);
  if (part == "%y" && leading_digits(rest) > 0)
    return "%y is a year of two digits, and %Y one of four";
  return in_quotes(rest) + " is left over; add it to the format";
}

}  // namespace spillway
