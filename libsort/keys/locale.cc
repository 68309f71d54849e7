#include "libsort/keys/locale.h"

#include <langinfo.h>
#include <xxhash.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cwchar>
#include <cwctype>

#include "libsort/base/bytes.h"

namespace spillway {
namespace {

// Calls visit(character) for each one in `text`, with WEOF for a byte that is not valid.
template <typename Visit>
void for_each_character(locale_t locale, std::string_view text, Visit visit) {
  const locale_t before = uselocale(locale);  // mbrtowc() has no variant that takes a locale.
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t character = 0;
    const std::size_t size = std::mbrtowc(&character, text.data(), text.size(), &state);
    const bool incomplete = size == static_cast<std::size_t>(-2);
    const bool valid = size <= text.size();
    visit(valid ? static_cast<wint_t>(character) : WEOF, text.front());
    text.remove_prefix(incomplete ? text.size() : valid ? std::max<std::size_t>(size, 1) : 1);
  }
  uselocale(before);
}

}  // namespace

// It covers the weights of the letters of most scripts, and of pairs that may sort as one letter.
std::uint64_t Locale::fingerprint() const {
  std::string facts(upper_.begin(), upper_.end());
  facts.append(blank_.begin(), blank_.end()).append(std::to_string(thousands_separator_)) +=
      decimal_point_;
  for (const auto& [name, number] : months_) facts.append(name) += static_cast<char>(number);
  const auto add = [&](wchar_t first, wchar_t second) {
    const std::array<wchar_t, 3> text = {first, second, 0};
    std::array<wchar_t, 64> weights{};
    const std::size_t size = wcsxfrm_l(weights.data(), text.data(), weights.size(), handle_);
    facts.append(reinterpret_cast<const char*>(weights.data()),
                 sizeof(wchar_t) * (size < weights.size() ? size : 0));
    facts += static_cast<char>(towupper_l(first, handle_) - first);
  };
  for (wchar_t point = 1; point < 0x2'0000; point += point < 0x3400 ? 1 : 7) add(point, 0);
  for (wchar_t first = ' '; first <= '~'; ++first) {
    for (wchar_t second = ' '; second <= '~'; ++second) add(first, second);
  }
  return XXH3_64bits(facts.data(), facts.size());
}

Locale::Locale(const char* name)
    : handle_(newlocale(LC_ALL_MASK, name, nullptr)), was_found_(handle_ != nullptr) {
  if (!was_found_) handle_ = newlocale(LC_ALL_MASK, "C", nullptr);
  for (int byte = 0; byte < 256; ++byte) {
    blank_[byte] = byte == '\n' || isblank_l(byte, handle_) != 0;
    upper_[byte] = static_cast<char>(toupper_l(byte, handle_));
  }
  has_other_blanks_ = std::count(blank_.begin(), blank_.end(), true) > 3;

  const std::string_view point = nl_langinfo_l(RADIXCHAR, handle_);
  const std::string_view separator = nl_langinfo_l(THOUSEP, handle_);
  if (point.size() == 1) decimal_point_ = point[0];
  if (separator.size() == 1) thousands_separator_ = static_cast<unsigned char>(separator[0]);

  for (int month = 0; month < 12; ++month) {
    std::string folded;
    for (const char byte : std::string_view(nl_langinfo_l(ABMON_1 + month, handle_))) {
      if (!is_blank(byte)) folded += to_upper(byte);
    }
    months_.emplace_back(folded, month + 1);
  }
  std::sort(months_.begin(), months_.end());
}

bool Locale::has_wide_thousands_separator() const {
  return std::string_view(nl_langinfo_l(THOUSEP, handle_)).size() > 1;
}

std::string Locale::collation_name() const {
  return nl_langinfo_l(_NL_LOCALE_NAME(LC_COLLATE), handle_);
}

std::size_t Locale::collation_levels() const {
  // This item is a 32-bit count, returned in place of a pointer.
  const auto item = reinterpret_cast<std::uintptr_t>(nl_langinfo_l(_NL_COLLATE_NRULES, handle_));
  return static_cast<std::uint32_t>(item);
}

Locale::Month Locale::month_at(std::string_view text) const {
  // By bisection, as in GNU sort: where one name starts another, that decides which is found.
  for (std::size_t low = 0, high = months_.size(); low < high;) {
    const std::size_t middle = (low + high) / 2;
    const auto& [name, number] = months_[middle];
    int sign = 0;
    for (std::size_t i = 0; sign == 0 && i < name.size(); ++i) {
      sign = three_way<unsigned char>(i < text.size() ? to_upper(text[i]) : '\0', name[i]);
    }
    if (sign == 0) return {number, name.size()};
    if (sign < 0) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return {};
}

std::size_t Locale::display_width(std::string_view text) const {
  std::size_t width = 0;
  for_each_character(handle_, text, [&](wint_t character, char /*first_byte*/) {
    const int columns = character == WEOF ? 1 : wcwidth(static_cast<wchar_t>(character));
    width += columns >= 0 ? columns : std::iswcntrl(character) ? 0 : 1;
  });
  return width;
}

char* Locale::put_upper_case(std::string_view text, char* out) const {
  for_each_character(handle_, text, [&](wint_t character, char /*first_byte*/) {
    std::mbstate_t state{};
    out += std::wcrtomb(out, static_cast<wchar_t>(std::towupper(character)), &state);
  });
  return out;
}

std::wstring Locale::fold_case(std::string_view text) const {
  std::wstring folded;
  folded.reserve(text.size());
  for_each_character(handle_, text, [&](wint_t character, char first_byte) {
    folded += static_cast<wchar_t>(character == WEOF ? first_byte : std::towlower(character));
  });
  return folded;
}

}  // namespace spillway
