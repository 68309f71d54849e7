#include "libsort/keys/key_spec.h"

#include <algorithm>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"

namespace spillway {
namespace {

void take_letters(std::string_view& text, KeySpec& key, KeySpec::Position& position) {
  for (; !text.empty() && key.letters.add(text[0]); text.remove_prefix(1)) {
    position.skips_blanks |= text[0] == 'b';
  }
}

Error bad_key(std::string_view text, const std::string& cause) {
  return {ErrorCode::invalid_argument,
          "invalid key " + in_quotes(text) + ": " + cause + "; a key looks like 2,2 or 3.1,3.4nr"};
}

}  // namespace

bool KeyLetters::add(char letter) {
  if (kAll.find(letter) == std::string_view::npos) return false;
  bits_ |= bit(letter);
  if (has('d')) bits_ &= ~bit('i');  // -d drops all that -i does.
  return true;
}

bool KeyLetters::has_any(std::string_view letters) const {
  return std::any_of(letters.begin(), letters.end(), [&](char letter) { return has(letter); });
}

std::string KeyLetters::text() const {
  std::string letters;
  std::copy_if(kAll.begin(), kAll.end(), std::back_inserter(letters),
               [&](char letter) { return has(letter); });
  return letters;
}

KeySpec parse_key(std::string_view text) {
  std::string_view rest = text;
  const auto count = [&](const std::string& what, std::size_t least) {
    const std::optional<std::size_t> number = take_count(rest);
    if (!number) throw bad_key(text, "the " + what + " is not a number");
    if (*number < least) throw bad_key(text, "the " + what + " counts from 1");
    return *number - least;
  };
  KeySpec key;
  key.start.field = count("start field", 1);
  if (consume(rest, ".")) key.start.offset = count("start character", 1);
  take_letters(rest, key, key.start);
  if (consume(rest, ",")) {
    key.end.field = count("end field", 1);
    if (consume(rest, ".")) key.end.offset = count("end character", 0);
    take_letters(rest, key, key.end);
  }
  if (!rest.empty()) throw bad_key(text, "stray " + in_quotes(rest));
  return key;
}

std::optional<KeySpec> parse_obsolete_key(std::string_view start,
                                          std::optional<std::string_view> end) {
  KeySpec key{.obsolete = true};
  const auto take_position = [&](std::string_view text, std::string_view sign,
                                 KeySpec::Position& position) {
    if (!consume(text, sign)) return false;
    const std::optional<std::size_t> field = take_count(text);
    const std::optional<std::size_t> offset = consume(text, ".") ? take_count(text) : 0;
    position = {field.value_or(0), offset.value_or(0)};
    take_letters(text, key, position);
    return field && offset && text.empty();
  };
  if (!take_position(start, "+", key.start)) return std::nullopt;
  if (end) {
    if (!take_position(*end, "-", key.end)) throw bad_key(*end, "it is not a position");
    // -2 stops before field 2, counting from 0, which is at the end of field 1.
    if (key.end.offset == 0 && key.end.field > 0) --key.end.field;
  }
  return key;
}

}  // namespace spillway
