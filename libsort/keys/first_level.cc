#include "libsort/keys/first_level.h"

#include <cstring>

#include "libsort/keys/locale.h"

namespace spillway {
namespace {

constexpr std::size_t kCachedCharacters = 0x10000;

bool is_continuation(char byte) { return (byte & 0xc0) == 0x80; }

// Decodes a well-formed character of two or three bytes; 0 for anything else, and for the one whose
// entry stands for continuation bytes.
std::size_t code_point(std::string_view character) {
  if (character.size() != sequence_size(character[0])) return 0;
  std::size_t point = character[0] & (0x7f >> character.size());
  for (const char byte : character.substr(1)) point = point << 6 | (byte & 0x3f);
  const std::size_t shortest = point < 0x80 ? 1 : point < 0x800 ? 2 : 3;
  return character.size() == shortest && point >= 0x80 && point != CodePoints::kContinuation ? point
                                                                                             : 0;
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

FirstLevel::FirstLevel(const CollationTable& table)
    : table_(table),
      locale_(table.locale()),
      utf8_(table.is_utf8()),
      characters_(kCachedCharacters * sizeof(WeightEntry)) {
  if (table.encoding() == CollationTable::Encoding::other) method_ = Method::whole_text;
  characters_.as<WeightEntry>()[CodePoints::kContinuation] = CodePoints::kContinuationEntry;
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
  static constexpr char kSamples[][8 + kSlackBytes] = {"Ab", "aa-z", "ch 2",      "cz", "B1",
                                                       "10", "ll",   "\xc3\xa9t", "z_"};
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
  std::call_once(found.listed, [&] {
    for (const std::string& text : table_.contractions(first_byte)) {
      const std::size_t second = utf8_ ? sequence_size(first_byte) : 1;
      found.second_characters.set(static_cast<unsigned char>(text[second]));
      found.list.push_back({text, weigh(text)});
    }
  });
  return found;
}

WeightEntry FirstLevel::learn(std::string_view character, std::size_t point) const {
  if (point == 0) return kLacksWeights;
  const bool may_contract = std::ranges::any_of(
      contractions(character[0]).list,
      [&](const Contraction& contraction) { return contraction.text.starts_with(character); });
  return make_weight_entry(weigh(character)) | (may_contract ? kMayContract : 0) |
         (point < CodePoints::kContinuation ? table_.contraction_flags(point) & kMayFollow : 0);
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
  if (method_ != Method::by_character) {
    const std::string weights = method_ == Method::whole_text ? weigh(text) : "";
    return {buffer.data(), weights.copy(buffer.data(), kMaxColumnBytes + 1)};
  }
  if (CodePoints points; points.decode(text, utf8_)) {
    if (const auto weights = points.join(characters_.as<WeightEntry>(), buffer)) return *weights;
  }
  return spell_by_character(text, buffer);
}

// It learns each character as it is first met.
std::string_view FirstLevel::spell_by_character(std::string_view text, Buffer& buffer) const {
  char* out = buffer.data();
  const char* const limit = out + kMaxColumnBytes + 1;
  while (!text.empty() && out < limit) {
    std::size_t point = static_cast<unsigned char>(text[0]);
    std::size_t size = 1;
    if (point >= 0x80 && utf8_) {
      size = character_size(text);
      point = code_point(text.substr(0, size));  // 0 shares NUL's entry, which is a slow one.
    }
    const std::atomic_ref cached(characters_.as<WeightEntry>()[point]);
    WeightEntry entry = cached.load(std::memory_order_acquire);
    if ((entry & (kHasWeights | kMayContract)) != kHasWeights) [[unlikely]] {
      if (entry == 0) {
        entry = learn(text.substr(0, size), point);
        cached.store(entry, std::memory_order_release);
      }
      const auto& followers = contractions_[static_cast<unsigned char>(text[0])].second_characters;
      if ((entry & kHasWeights) == 0 || ((entry & kMayContract) != 0 && size < text.size() &&
                                         followers[static_cast<unsigned char>(text[size])])) {
        text.remove_prefix(spell_slowly(text, out, limit));
        continue;
      }
    }
    out = put_weights(entry, out);
    text.remove_prefix(size);
  }
  return {buffer.data(), out};
}

}  // namespace spillway
