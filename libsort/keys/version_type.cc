// GNU sort's -V.
//
// A name is a series of pairs: some non-digits, then a number, which is 0 if it is missing. Its
// spelling is each pair's ranked characters, an end mark and the number, and one more end mark for
// the endless (nothing, 0) that follows. The stem comes first, and the extensions only break ties.

#include "libsort/base/text.h"
#include "libsort/keys/numbers.h"

namespace spillway {
namespace {

// A tilde comes before the end of the non-digits, then come letters, then the other bytes.
constexpr char kEnd = 1;
constexpr auto kRanks = [] {
  std::array<char, 256> ranks{};
  const auto is_letter = [](int byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; };
  int next = kEnd + 1;
  for (int byte = 0; byte < 256; ++byte) {
    if (is_letter(byte)) ranks[byte] = static_cast<char>(next++);
  }
  for (int byte = 0; byte < 256; ++byte) {
    const bool digit = byte >= '0' && byte <= '9';
    if (!is_letter(byte) && !digit && byte != '~') ranks[byte] = static_cast<char>(next++);
  }
  return ranks;
}();

// Extensions are a dot, a letter or tilde, and then letters, digits or tildes, up to the end. The
// first byte always belongs to the stem.
std::size_t stem_size(std::string_view name) {
  const auto starts_extension = [](char byte) { return is_ascii_letter(byte) || byte == '~'; };
  std::size_t stem = name.size();
  for (std::size_t at = name.size(); at-- > 1;) {
    if (name[at] == '.' && at + 1 < stem && starts_extension(name[at + 1])) {
      stem = at;
    } else if (!starts_extension(name[at]) && !is_digit(name[at])) {
      break;
    }
  }
  return stem;
}

// Sets `settled` to the end of the bytes that would be the same if more non-digits followed.
char* spell_pairs(std::string_view name, char* out, char*& settled) {
  const char* at = name.begin();
  do {
    for (; at != name.end() && !is_digit(*at); ++at) {
      *out++ = kRanks[static_cast<unsigned char>(*at)];
    }
    settled = out;
    *out++ = kEnd;
    const char* const digits = at;
    at = std::find_if_not(at, name.end(), is_digit);
    out = spell_integer({digits, at}, out);
  } while (at != name.end());
  *out++ = kEnd;
  return out;
}

class VersionType final : public SpelledType {
 protected:
  Spelling spell(std::string_view name, Scratch& scratch) const override {
    // The worst case is one-digit numbers: 4 bytes for 2, spelled twice.
    char* const begin = scratch.reserve(4 * name.size() + 32);
    const int rank = name.empty() ? 0 : name == "." ? 1 : name == ".." ? 2 : name[0] == '.' ? 3 : 4;
    *begin = static_cast<char>(rank);
    const std::size_t stem = stem_size(name);
    char* settled = nullptr;
    char* end = spell_pairs(name.substr(0, stem), begin + 1, settled);

    // The whole name breaks ties. Names with equal stems spell alike up to `settled`, so that
    // much of the second spelling is left out.
    const std::size_t shared = settled - (begin + 1);
    if (stem == name.size()) return {{begin, std::copy(settled, end, end)}};
    char* const whole = end;
    end = spell_pairs(name, whole, settled);
    return {{begin, std::copy(whole + shared, end, whole)}};
  }
};

}  // namespace

std::unique_ptr<SpelledType> make_version_type() { return std::make_unique<VersionType>(); }

}  // namespace spillway
