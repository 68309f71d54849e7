#include "libsort/keys/explain.h"

#include "libsort/base/errors.h"
#include "libsort/keys/locale.h"
#include "libsort/keys/numbers.h"

namespace spillway {
namespace {

bool is_numeric(const KeySpec& key) { return key.letters.has_any("ghn"); }

void note_key(const KeySpec& key, const std::string& name, const LineOrdering& ordering,
              std::vector<std::string>& notes) {
  if (key.obsolete) notes.push_back(name + " is written as +POS, which is obsolete; consider -k");
  if (key.end.field < key.start.field) {
    notes.push_back(name + " has zero width and will be ignored");
    return;
  }
  const bool skips_anyway = is_numeric(key) || key.letters.has('M');
  const bool counts_from_line_start = key.end.field == 0 && key.end.offset != 0;
  if (!ordering.syntax.separator && !counts_from_line_start &&
      ((!key.start.skips_blanks && (!skips_anyway || key.start.offset != 0)) ||
       (!key.end.skips_blanks && key.end.offset != 0))) {
    notes.push_back("leading blanks are significant in " + name + "; consider also specifying 'b'");
  }
  if (!is_numeric(key) || key.end.field == key.start.field) return;
  notes.push_back(name + " is numeric and spans multiple fields");
  const char separator = ordering.syntax.separator.value_or(' ');
  if (separator == ordering.locale->decimal_point() || separator == '-' ||
      static_cast<unsigned char>(separator) == ordering.locale->thousands_separator()) {
    notes.push_back("field separator " + in_quotes({&separator, 1}) + " can be part of a number");
  }
}

}  // namespace

std::vector<std::string> ordering_notes(const LineOrdering& ordering) {
  const Locale& locale = *ordering.locale;
  std::vector<std::string> notes;
  if (!locale.was_found()) notes.emplace_back("failed to set locale");
  notes.push_back("text ordering performed using " +
                  (locale.collation_name() == "C"
                       ? "simple byte comparison"
                       : in_quotes(locale.collation_name()) + " sorting rules"));

  const std::vector<KeySpec> keys = ordering.effective_keys();
  KeyLetters unused = ordering.global_letters;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!ordering.keys.empty()) note_key(keys[i], "key " + std::to_string(i + 1), ordering, notes);
    unused.remove(keys[i].letters);
  }
  if (std::any_of(keys.begin(), keys.end(), is_numeric)) {
    const char point = locale.decimal_point();
    notes.push_back("numbers use " + in_quotes({&point, 1}) + " as a decimal point in this locale");
  }

  std::string ignored = keys.empty() ? "" : unused.text();
  const bool only_last_resort = ordering.last_resort && std::erase(ignored, 'r') > 0;
  if (ignored.size() == 1) notes.push_back("option '-" + ignored + "' is ignored");
  if (ignored.size() > 1) notes.push_back("options '-" + ignored + "' are ignored");
  if (only_last_resort) notes.emplace_back("option '-r' only applies to last-resort comparison");
  return notes;
}

KeyUnderliner::KeyUnderliner(const LineOrdering& ordering)
    : locale_(ordering.locale),
      fields_({.separator = ordering.syntax.separator}, ordering.locale),
      keys_(ordering.effective_keys()),
      marks_whole_line_(keys_.empty() || ordering.last_resort) {}

void KeyUnderliner::annotate(std::string_view line, std::string& out) const {
  std::replace_copy(line.begin(), line.end(), std::back_inserter(out), '\t', '>');
  out += '\n';
  for (const KeySpec& key : keys_) underline(line, used_part(line, key), out);
  if (marks_whole_line_) underline(line, line, out);
}

std::string_view KeyUnderliner::used_part(std::string_view line, const KeySpec& key) const {
  Scratch unused;
  // GNU sort skips the blanks at the start of a line only as far as the key's end.
  KeySpec place = key;
  place.start.skips_blanks &= key.start.field != 0 || key.start.offset != 0;
  std::string_view text = fields_.key(line, place, unused);
  if (place.start.skips_blanks != key.start.skips_blanks) text = locale_->skip_blanks(text);
  if (!is_numeric(key) && !key.letters.has('M')) return text;
  text = locale_->skip_blanks(text);
  if (key.letters.has('M')) return text.substr(0, locale_->month_at(text).length);
  if (key.letters.has('g')) return text.substr(0, read_real(text, *locale_).second);
  const NumberExtent number = measure_number(text, *locale_);
  const bool has_suffix =
      key.letters.has('h') && number.length < text.size() && suffix_rank(text[number.length]) > 0;
  return text.substr(0, number.has_digits ? number.length + (has_suffix ? 1 : 0) : 0);
}

void KeyUnderliner::underline(std::string_view line, std::string_view part,
                              std::string& out) const {
  const auto width = [&](std::string_view text) {
    return locale_->display_width(text) + std::count(text.begin(), text.end(), '\t');
  };
  out.append(width({line.begin(), part.begin()}), ' ');
  const std::size_t marks = width(part);
  out.append(marks, '_');
  out += marks == 0 ? "^ no match for key\n" : "\n";
}

}  // namespace spillway
