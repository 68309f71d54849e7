#include "libsort/keys/collation_table.h"

#include <langinfo.h>

namespace spillway {

CollationTable::CollationTable(const Locale& locale) : locale_(locale) {
  const std::string_view name = item(_NL_COLLATE_CODESET);
  encoding_ = name == "UTF-8"                 ? Encoding::utf8
              : name.starts_with("ISO-8859-") ? Encoding::one_byte
                                              : Encoding::other;
  if (encoding_ == Encoding::other) return;
  for (int byte = 1; byte < (is_utf8() ? 0xe0 : 0x100); ++byte) {
    for (std::string text : contractions(static_cast<char>(byte))) {
      const std::size_t second = character_size(text[0]);
      const std::size_t size = second + character_size(text[second]);
      text.resize(size + kSlackBytes);
      CodePoints points;
      if (!points.decode({text.data(), size}, is_utf8())) continue;
      is_first_.set(points.all()[0]);
      is_second_.set(points.all()[second]);
    }
  }
}

const char* CollationTable::item(int name) const { return nl_langinfo_l(name, locale_.handle()); }

// A negative entry of TABLEMB points into EXTRAMB, at the sequences that start with that byte. Each
// is a 32-bit index, a length and the remaining bytes, padded to four. A negative index marks a
// range, with the bytes of its first and its last member. The list ends with the byte alone.
std::vector<CollationTable::Range> CollationTable::ranges(char first_byte) const {
  const auto start =
      load<std::int32_t>(item(_NL_COLLATE_TABLEMB) + 4 * static_cast<unsigned char>(first_byte));
  if (start >= 0) return {{.index = start}};
  std::vector<Range> found;
  for (const char* entry = item(_NL_COLLATE_EXTRAMB) - start;;) {
    const auto index = load<std::int32_t>(entry);
    const std::size_t size = static_cast<unsigned char>(entry[4]);
    const std::size_t last_offset = 5 + (index < 0 ? size : 0);
    found.push_back({index, {entry + 5, size}, {entry + last_offset, size}});
    if (size == 0) return found;
    entry += round_up(last_offset + size, 4);
  }
}

std::vector<std::string> CollationTable::contractions(char first_byte) const {
  std::vector<std::string> found;
  for (const Range& range : ranges(first_byte)) {
    if (range.first.size() < character_size(first_byte)) continue;
    for (std::string text = first_byte + std::string(range.first);; ++text.back()) {
      found.push_back(text);
      if (text.back() == range.last.back()) break;
    }
  }
  return found;
}

// The members of a range have their indexes in INDIRECTMB.
std::optional<std::int32_t> CollationTable::find(std::string_view character) const {
  const std::string_view rest = character.substr(1);
  for (const auto& [index, first, last] : ranges(character[0])) {
    if (rest.size() != first.size() || rest < first || rest > last) continue;
    if (index >= 0) return index;
    const int member = static_cast<unsigned char>(rest.back() - first.back());
    return load<std::int32_t>(item(_NL_COLLATE_INDIRECTMB) + std::ptrdiff_t{4} * (member - index));
  }
  return std::nullopt;
}

// An index has a set of rules in its top byte, above a place in WEIGHTMB. There each level has a
// length and then its bytes.
std::optional<CollationTable::Weights> CollationTable::weights(std::string_view character,
                                                               std::size_t level) const {
  constexpr char kBackward = 2;
  constexpr char kPosition = 4;
  const std::optional<std::int32_t> index = find(character);
  if (!index) return std::nullopt;
  const char* at = item(_NL_COLLATE_WEIGHTMB) + (*index & 0xff'ffff);
  for (std::size_t i = 0; i < level; ++i) at += 1 + static_cast<unsigned char>(*at);
  const char rule = item(_NL_COLLATE_RULESETS)[(*index >> 24) * locale_.collation_levels() + level];
  return Weights{
      {at + 1, static_cast<unsigned char>(*at)}, (rule & kBackward) != 0, (rule & kPosition) != 0};
}

}  // namespace spillway
