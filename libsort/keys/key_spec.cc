#include "libsort/keys/key_spec.h"

#include <algorithm>

#include "libsort/base/text.h"
#include "libsort/keys/gnu_wording.h"

namespace spillway {
namespace {

void take_letters(std::string_view& text, KeySpec& key, KeySpec::Position& position) {
  for (; !text.empty() && key.letters.add(text[0]); text.remove_prefix(1)) {
    position.skips_blanks |= text[0] == 'b';
  }
}

GnuMistake bad_key(std::string_view text, const std::string& cause,
                   const std::string& gnu_message) {
  return {"invalid key " + in_quotes(text) + ": " + cause + "; a key looks like 2,2 or 3.1,3.4nr",
          gnu_message};
}

GnuMistake bad_position(std::string_view text, const std::string& cause,
                        const std::string& gnu_cause) {
  return bad_key(text, cause, gnu_cause + ": invalid field specification " + gnu_quote(text));
}

// `rest` is the end of `text`, where a number should be.
GnuMistake missing_number(std::string_view text, std::string_view rest, const std::string& what) {
  const std::size_t at = text.size() - rest.size();
  const std::string place =
      at == 0 ? "at field start" : "after " + in_quotes(text.substr(at - 1, 1));
  return bad_key(text, "the " + what + " is not a number",
                 "invalid number " + place + ": invalid count at start of " + gnu_quote(rest));
}

GnuMistake stray_text(std::string_view text, std::string_view rest) {
  return bad_position(text, "stray " + in_quotes(rest), "stray character in field spec");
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
    if (!number) throw missing_number(text, rest, what);
    if (*number < least) {
      throw bad_position(
          text, "the " + what + " counts from 1",
          what.ends_with("field") ? "field number is zero" : "character offset is zero");
    }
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
  if (!rest.empty()) throw stray_text(text, rest);
  return key;
}

std::optional<KeySpec> parse_obsolete_key(std::string_view start,
                                          std::optional<std::string_view> end) {
  KeySpec key{.obsolete = true};
  const auto take_position = [&](std::string_view& text, std::string_view sign,
                                 KeySpec::Position& position) {
    if (!consume(text, sign)) return false;
    const std::optional<std::size_t> field = take_count(text);
    const std::optional<std::size_t> offset = field && consume(text, ".") ? take_count(text) : 0;
    if (!field || !offset) return false;
    position = {*field, *offset};
    take_letters(text, key, position);
    return true;
  };
  if (!take_position(start, "+", key.start) || !start.empty()) return std::nullopt;
  if (end) {
    std::string_view rest = *end;
    if (!take_position(rest, "-", key.end)) throw missing_number(*end, rest, "end");
    if (!rest.empty()) throw stray_text(*end, rest);
    // -2 stops before field 2, counting from 0, which is at the end of field 1.
    if (key.end.offset == 0 && key.end.field > 0) --key.end.field;
  }
  return key;
}

}  // namespace spillway
