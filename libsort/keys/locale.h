// What a locale says about characters, numbers, months and the order of text.
#pragma once

#include <array>
#include <clocale>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "libsort/base/bytes.h"

namespace spillway {

// Has a locale object of its own, so the process's locale is neither read nor changed.
class Locale {
 public:
  static constexpr int kNoSeparator = 256;  // Equal to no char.

  struct Month {
    int number = 0;  // From 1; 0 if there is no match.
    std::size_t length = 0;
  };

  // "" takes LC_ALL, LC_COLLATE and the rest from the environment. As in GNU sort, everything
  // falls back to "C" if any category names a locale that is not installed.
  explicit Locale(const char* name);
  Locale(const Locale&) = delete;
  Locale& operator=(const Locale&) = delete;
  ~Locale() { freelocale(handle_); }

  [[nodiscard]] locale_t handle() const { return handle_; }
  [[nodiscard]] bool was_found() const { return was_found_; }
  [[nodiscard]] std::string collation_name() const;
  // False where text sorts by bytes: in C, and also in C.UTF-8.
  [[nodiscard]] bool has_collation_rules() const { return collation_levels() != 0; }
  [[nodiscard]] std::size_t collation_levels() const;

  // Differs between locales that would give a record other keys, whatever their names are.
  [[nodiscard]] std::uint64_t fingerprint() const;

  // A line feed can only be inside a record under -z, where it separates fields.
  [[nodiscard]] bool is_blank(char byte) const { return blank_[static_cast<unsigned char>(byte)]; }
  [[nodiscard]] const char* skip_blanks(const char* at, const char* end) const {
    while (at != end && is_blank(*at)) ++at;
    return at;
  }
  [[nodiscard]] std::string_view skip_blanks(std::string_view text) const {
    return {skip_blanks(text.begin(), text.end()), text.end()};
  }
  [[nodiscard]] bool has_other_blanks() const { return has_other_blanks_; }
  static constexpr auto kFlagUsualBlanks = [](Vector bytes) {
    return (bytes == ' ') | (bytes == '\t') | (bytes == '\n');
  };
  // Reads into the slack.
  [[nodiscard]] const char* find_blank(const char* at, const char* end) const {
    if (has_other_blanks_) return std::find_if(at, end, [&](char byte) { return is_blank(byte); });
    return find_first(at, end, kFlagUsualBlanks);
  }
  [[nodiscard]] char to_upper(char byte) const { return upper_[static_cast<unsigned char>(byte)]; }

  // Marks of more than one byte are not recognised, as in GNU sort.
  [[nodiscard]] char decimal_point() const { return decimal_point_; }
  [[nodiscard]] int thousands_separator() const { return thousands_separator_; }
  [[nodiscard]] bool has_wide_thousands_separator() const;

  // The month whose short name starts `text`, in any case.
  [[nodiscard]] Month month_at(std::string_view text) const;

  // Columns on a terminal. Control characters take none, and invalid bytes one each.
  [[nodiscard]] std::size_t display_width(std::string_view text) const;
  // Writes valid text in upper case, and returns its end.
  char* put_upper_case(std::string_view text, char* out) const;
  // Wide characters in lower case, for matching names.
  [[nodiscard]] std::wstring fold_case(std::string_view text) const;

 private:
  locale_t handle_;
  bool was_found_;
  std::array<bool, 256> blank_{};
  bool has_other_blanks_ = false;  // Besides space, tab and line feed.
  std::array<char, 256> upper_{};
  char decimal_point_ = '.';
  int thousands_separator_ = kNoSeparator;
  std::vector<std::pair<std::string, int>> months_;  // In upper case, sorted by name.
};

}  // namespace spillway
