#include "libsort/keys/first_level.h"

#include <langinfo.h>

#include <cstring>

#include "libsort/keys/locale.h"

namespace spillway {
namespace {

// An entry has a character's weights in its low seven bytes. Its top byte is their number, and:
constexpr std::uint64_t kKnown = std::uint64_t{0x80} << 56;
constexpr std::uint64_t kMayContract = std::uint64_t{0x40} << 56;
constexpr std::uint64_t kSlow = std::uint64_t{0x20} << 56;  // NUL, or weights that do not fit.
constexpr std::size_t kMostEntryBytes = 7;
constexpr std::size_t kCachedCharacters = 0x10000;

bool is_continuation(char byte) { return (byte & 0xc0) == 0x80; }

// glibc writes each weight as UTF-8 would write that number.
std::size_t sequence_size(char first_byte) {
  return std::max(1, std::countl_one(static_cast<unsigned char>(first_byte)));
}

// Decodes a well-formed character of two or three bytes; 0 for anything else.
std::size_t code_point(std::string_view character) {
  if (character.size() != sequence_size(character[0])) return 0;
  std::size_t point = character[0] & (0x7f >> character.size());
  for (const char byte : character.substr(1)) point = point << 6 | (byte & 0x3f);
  const std::size_t shortest = point < 0x80 ? 1 : point < 0x800 ? 2 : 3;
  return character.size() == shortest && point >= 0x80 ? point : 0;
}

std::string_view raw_first_level(std::string_view text, const Locale& locale, Scratch& scratch) {
  Scratch copy;
  const std::string_view levels = transform(copy.terminated(text), locale, scratch);
  return levels.substr(0, levels.find('\1'));
}

void append(std::string_view weights, char*& out, const char* limit) {
  out += weights.copy(out, limit - out);
}

}  // namespace

std::string_view transform(const char* text, const Locale& locale, Scratch& scratch) {
  std::size_t room = 2048;
  for (;;) {
    char* const weights = scratch.reserve(room);
    const std::size_t size = strxfrm_l(weights, text, room, locale.handle());
    if (size < room) return {weights, size};
    room = size + 1;
  }
}

FirstLevel::FirstLevel(const Locale& locale)
    : locale_(locale), characters_(kCachedCharacters * sizeof(std::uint64_t)) {
  const std::string_view encoding = nl_langinfo_l(_NL_COLLATE_CODESET, locale_.handle());
  utf8_ = encoding == "UTF-8";
  if (!utf8_ && !encoding.starts_with("ISO-8859-")) method_ = Method::whole_text;
  rank_ascii_weights();
  if (!passes_self_test()) method_ = Method::none;
}

// Weights take up to three bytes, and most text uses a few dozen. Those of ASCII are renumbered to
// one odd byte each; any other is written after the even byte that lies between its neighbours.
void FirstLevel::rank_ascii_weights() {
  std::string ascii;
  for (char byte = ' '; byte < 0x7f; ++byte) ascii += {byte, '\n'};
  Scratch scratch;
  for (std::string_view rest = raw_first_level(ascii, locale_, scratch); !rest.empty();) {
    ascii_weights_.emplace_back(rest.substr(0, sequence_size(rest[0])));
    rest.remove_prefix(ascii_weights_.back().size());
  }
  std::sort(ascii_weights_.begin(), ascii_weights_.end());
  ascii_weights_.erase(std::unique(ascii_weights_.begin(), ascii_weights_.end()),
                       ascii_weights_.end());
  ascii_weights_.resize(std::min<std::size_t>(ascii_weights_.size(), 127));
}

std::string FirstLevel::weigh(std::string_view text) const {
  Scratch scratch;
  std::string ranked;
  for (std::string_view rest = raw_first_level(text, locale_, scratch);
       !rest.empty() && ranked.size() <= kMaxColumnBytes;) {
    const std::string_view weight = rest.substr(0, sequence_size(rest[0]));
    const auto above = std::lower_bound(ascii_weights_.begin(), ascii_weights_.end(), weight);
    const bool is_ascii = above != ascii_weights_.end() && *above == weight;
    ranked += static_cast<char>(2 * (above - ascii_weights_.begin()) + (is_ascii ? 1 : 0));
    if (!is_ascii) ranked += weight;
    rest.remove_prefix(weight.size());
  }
  return ranked;
}

bool FirstLevel::passes_self_test() const {
  constexpr std::array kSamples = {"Ab", "aa-z", "ch 2", "cz", "B1", "10", "ll", "\xc3\xa9t", "z_"};
  std::string previous;
  const char* previous_text = "";
  for (const char* text : kSamples) {
    Buffer buffer;
    const std::string weights(spell(text, buffer));
    const int expected = three_way(strcoll_l(previous_text, text, locale_.handle()), 0);
    if (weights != weigh(text)) return false;
    if (previous != weights && compare_bytes(previous, weights) != expected) return false;
    previous = weights;
    previous_text = text;
  }
  return true;
}

// A malformed character is its first byte and the continuation bytes that do follow.
std::size_t FirstLevel::character_size(std::string_view text) const {
  const std::size_t most = utf8_ ? std::min(sequence_size(text[0]), text.size()) : 1;
  std::size_t size = 1;
  while (size < most && is_continuation(text[size])) ++size;
  return size;
}

const FirstLevel::Contractions& FirstLevel::contractions(char first_byte) const {
  Contractions& found = contractions_[static_cast<unsigned char>(first_byte)];
  std::call_once(found.listed, [&] { list_contractions(first_byte, found); });
  return found;
}

// A negative entry of TABLEMB points into EXTRAMB, at the sequences that start with that byte. Each
// is a 32-bit index, a length and the remaining bytes, padded to four. A negative index marks a
// range, with the bytes of its first and its last member. A length of zero ends the list.
void FirstLevel::list_contractions(char first_byte, Contractions& found) const {
  const char* const table = nl_langinfo_l(_NL_COLLATE_TABLEMB, locale_.handle());
  const auto start = load<std::int32_t>(table + 4 * static_cast<unsigned char>(first_byte));
  if (start >= 0) return;
  const char* entry = nl_langinfo_l(_NL_COLLATE_EXTRAMB, locale_.handle()) - start;
  const std::size_t first_size = utf8_ ? sequence_size(first_byte) : 1;
  for (std::size_t size = 0; (size = static_cast<unsigned char>(entry[4])) > 0;) {
    const std::size_t spellings = load<std::int32_t>(entry) < 0 ? 2 : 1;
    if (1 + size > first_size) {
      std::string text = first_byte + std::string(entry + 5, size);
      for (const char last = entry[4 + spellings * size];; ++text.back()) {
        found.second_characters.set(static_cast<unsigned char>(text[first_size]));
        found.list.push_back({text, weigh(text)});
        if (text.back() == last) break;
      }
    }
    entry += round_up(5 + spellings * size, 4);
  }
}

std::uint64_t FirstLevel::learn(std::string_view character) const {
  std::string weights = weigh(character);
  const std::size_t size = weights.size();
  if (size > kMostEntryBytes) return kKnown | kSlow;
  const auto& list = contractions(character[0]).list;
  const bool may_contract = std::any_of(list.begin(), list.end(), [&](const auto& entry) {
    return entry.text.starts_with(character);
  });
  weights.resize(sizeof(std::uint64_t));
  return load<std::uint64_t>(weights.data()) | size << 56 | kKnown |
         (may_contract ? kMayContract : 0);
}

// Spells the contraction or the character that starts `text`, and returns its size.
std::size_t FirstLevel::spell_slowly(std::string_view text, char*& out, const char* limit) const {
  if (text[0] == '\0') return text.size();
  for (const Contraction& contraction : contractions(text[0]).list) {
    if (text.starts_with(contraction.text)) {
      append(contraction.weights, out, limit);
      return contraction.text.size();
    }
  }
  const std::size_t size = character_size(text);
  append(weigh(text.substr(0, size)), out, limit);
  return size;
}

std::string_view FirstLevel::spell(std::string_view text, Buffer& buffer) const {
  char* out = buffer.data();
  const char* const limit = out + kMaxColumnBytes + 1;
  if (method_ != Method::by_character) {
    if (method_ == Method::whole_text) append(weigh(text), out, limit);
    return {buffer.data(), out};
  }

  while (!text.empty() && out < limit) {
    std::size_t point = static_cast<unsigned char>(text[0]);
    std::size_t size = 1;
    if (point >= 0x80 && utf8_) {
      size = character_size(text);
      point = code_point(text.substr(0, size));  // 0 shares NUL's entry, which is a slow one.
    }
    const std::atomic_ref cached(characters_.as<std::uint64_t>()[point]);
    std::uint64_t entry = cached.load(std::memory_order_acquire);
    if ((entry & (kKnown | kMayContract | kSlow)) != kKnown) [[unlikely]] {
      if (entry == 0) {
        entry = point == 0 ? kKnown | kSlow : learn(text.substr(0, size));
        cached.store(entry, std::memory_order_release);
      }
      const auto& followers = contractions_[static_cast<unsigned char>(text[0])].second_characters;
      if ((entry & kSlow) != 0 || ((entry & kMayContract) != 0 && size < text.size() &&
                                   followers[static_cast<unsigned char>(text[size])])) {
        text.remove_prefix(spell_slowly(text, out, limit));
        continue;
      }
    }
    store(out, entry);
    out += entry >> 56 & kMostEntryBytes;
    text.remove_prefix(size);
  }
  return {buffer.data(), out};
}

}  // namespace spillway
