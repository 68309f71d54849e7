#include "libsort/formats/jsonl/json_identity.h"

#include <charconv>

#include "libsort/formats/jsonl/json_reader.h"

namespace spillway {
namespace {

// Removes an escape such as \u00e9 from the start of `text`, if its unit is in the range.
std::optional<unsigned> take_unit(std::string_view& text, unsigned least, unsigned most) {
  constexpr std::size_t kBytes = 6;
  unsigned unit = 0;
  if (text.size() < kBytes || !text.starts_with("\\u") ||
      std::from_chars(&text[2], text.data() + kBytes, unit, 16).ptr != text.data() + kBytes ||
      unit < least || unit > most)
    return std::nullopt;
  text.remove_prefix(kBytes);
  return unit;
}

void append_utf8(unsigned point, std::string& out) {
  const int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  out += static_cast<char>((more == 0 ? 0 : 0xff80 >> more) | point >> 6 * more);
  for (int left = more; left-- > 0;) out += static_cast<char>(0x80 | (point >> 6 * left & 0x3f));
}

bool is_finite_number(std::string_view word) {
  double value = 0;
  const auto [end, failure] = std::from_chars(word.begin(), word.end(), value);
  return is_digit(word.back()) && end == word.end() && failure == std::errc();
}

}  // namespace

void JsonIdentity::take_string(std::string_view& json) {
  constexpr std::string_view kLetters = "bfnrt";
  for (text_.clear(); !json.empty() && !consume(json, "\"");) {
    if (const std::optional<unsigned> high = take_unit(json, 0, 0xffff)) {
      const auto low = *high >> 10 == 0xd800 >> 10 ? take_unit(json, 0xdc00, 0xdfff) : std::nullopt;
      append_utf8(low ? 0x10000 + ((*high & 0x3ff) << 10 | (*low & 0x3ff)) : *high, text_);
      continue;
    }
    const std::size_t letter =
        json.size() > 1 && consume(json, "\\") ? kLetters.find(json[0]) : kLetters.npos;
    text_ += letter == kLetters.npos ? json[0] : "\b\f\n\r\t"[letter];
    json.remove_prefix(1);
  }
  text_.reserve(text_.size() + kSlackBytes);
}

std::string_view JsonIdentity::of(std::string_view json) {
  key_.bytes().clear();
  while (!json.empty()) {
    if (consume(json, "\"")) {
      take_string(json);
      key_.add({text_, Cell::Kind::string});
      continue;
    }
    const std::string_view word =
        json.substr(0, std::max<std::size_t>(json.find_first_of("\"[]{},: \t\r\n"), 1));
    json.remove_prefix(word.size());
    if (!JsonReader::is_space(word[0]))
      key_.add({word, is_finite_number(word) ? Cell::Kind::number : Cell::Kind::text});
  }
  return key_.bytes();
}

}  // namespace spillway
