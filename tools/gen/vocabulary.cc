#include "tools/gen/vocabulary.h"

#include <iterator>

namespace spillway::gen {
namespace {

constexpr ShortText kOnsets[] = {"t",  "s",  "n", "r",  "l", "d", "m",  "c",  "p",  "b",
                                 "h",  "f",  "g", "w",  "v", "k", "st", "th", "pr", "ch",
                                 "tr", "sh", "j", "qu", "z", "t", "s",  "r"};
constexpr ShortText kVowels[] = {"e", "a", "i", "o", "u", "e", "a", "i", "o", "e", "ea", "ou", "y"};
constexpr ShortText kEndings[] = {"", "s", "d", "ng", "r", "ly", "tion", "ness"};

ShortText spell(std::size_t rank) {
  const bool has_family = rank >= 1024;
  Random random(has_family ? rank / std::size(kEndings) + 1024 : rank);
  char letters[kMaxRecordBytes];
  Cursor out(letters);
  if (random.one_in(4)) out.word(random.pick(kVowels));
  const std::uint64_t syllables = rank < 32 ? 1 : rank < 4096 ? 2 : random.between(3, 4);
  for (std::uint64_t i = 0; i < syllables; ++i) {
    out.word(random.pick(kOnsets)).word(random.pick(kVowels));
  }
  if (has_family) out.word(kEndings[rank % std::size(kEndings)]);
  return ShortText(std::string_view(letters, out.position()));
}

}  // namespace

Vocabulary::Vocabulary(unsigned bits) : bits_(bits), words_(std::size_t{1} << bits) {
  for (std::size_t rank = 0; rank < words_.size(); ++rank) words_[rank] = spell(rank);
}

}  // namespace spillway::gen
