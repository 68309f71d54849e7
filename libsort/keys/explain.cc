#include "libsort/keys/explain.h"

#include "libsort/keys/gnu_wording.h"
#include "libsort/keys/locale.h"
#include "libsort/keys/numbers.h"

namespace spillway {
namespace {

bool is_numeric(const KeySpec& key) { return key.letters.has_any("ghn"); }

std::string note_obsolete(const KeySpec& key) {
  using std::to_string;
  std::string old_form = "+" + to_string(key.start.field);
  std::string new_form = "-k " + to_string(key.start.field + 1);
  if (key.end.field != KeySpec::kEndOfLine) {
    old_form += " -" + to_string(key.end.field + 1);
    new_form += "," + to_string(key.end.field + 1);
  }
  return "obsolescent key " + gnu_quote(old_form) + " used; consider " + gnu_quote(new_form) +
         " instead";
}

// Such a key's number may run on into the next field.
bool spans_fields(const KeySpec& key) { return is_numeric(key) && key.end.field > key.start.field; }

void note_key(const KeySpec& key, const std::string& name, const LineOrdering& ordering,
              std::vector<std::string>& notes) {
  if (key.obsolete) notes.push_back(note_obsolete(key));
  if (key.end.field < key.start.field) {
    notes.push_back(name + " has zero width and will be ignored");
    return;
  }
  const bool skips_anyway = is_numeric(key) || key.letters.has('M');
  const bool counts_from_line_start = key.end.field == 0 && key.end.offset != 0;
  if (!ordering.separator && !counts_from_line_start &&
      ((!key.start.skips_blanks && (!skips_anyway || key.start.offset != 0)) ||
       (!key.end.skips_blanks && key.end.offset != 0))) {
    notes.push_back("leading blanks are significant in " + name + "; consider also specifying 'b'");
  }
  if (spans_fields(key)) notes.push_back(name + " is numeric and spans multiple fields");
}

void note_numbers(const LineOrdering& ordering, const std::vector<KeySpec>& keys,
                  std::vector<std::string>& notes) {
  const auto any_spans = [&](std::string_view letters) {
    return std::any_of(keys.begin(), keys.end(), [&](const KeySpec& key) {
      return spans_fields(key) && key.letters.has_any(letters);
    });
  };
  const Locale& locale = *ordering.locale;
  const auto note_if_separator = [&](int mark, std::string_view letters, const char* role) {
    const std::optional<char> separator = ordering.separator;
    const char byte = static_cast<char>(mark);
    const bool separates =
        mark != Locale::kNoSeparator && (separator ? *separator == byte : locale.is_blank(byte));
    if (!separates || !any_spans(letters)) return false;
    notes.push_back("field separator " + gnu_quote({&byte, 1}) + " is treated as a " + role +
                    " in numbers");
    return true;
  };
  const char point = locale.decimal_point();
  const bool is_group_mark =
      note_if_separator(locale.thousands_separator(), "hn", "group separator");
  const bool is_point = note_if_separator(point, "ghn", "decimal point");
  note_if_separator('-', "ghn", "minus sign");
  note_if_separator('+', "g", "plus sign");
  if (!is_group_mark && !is_point && std::any_of(keys.begin(), keys.end(), is_numeric)) {
    notes.push_back("numbers use " + gnu_quote({&point, 1}) + " as a decimal point in this locale");
  }
  if (locale.has_wide_thousands_separator() &&
      std::any_of(keys.begin(), keys.end(),
                  [](const KeySpec& key) { return key.letters.has_any("hn"); })) {
    notes.emplace_back("the multi-byte number group separator in this locale is not supported");
  }
}

void note_unused_letters(const LineOrdering& ordering, const std::vector<KeySpec>& keys,
                         std::vector<std::string>& notes) {
  KeyLetters unused = ordering.global_letters;
  for (const KeySpec& key : keys) unused.remove(key.letters);
  std::string ignored = keys.empty() ? "" : unused.text();
  // -b is in use only where the start of a key skips blanks.
  std::erase(ignored, 'b');
  if (ordering.global_letters.has('b') &&
      std::none_of(keys.begin(), keys.end(),
                   [](const KeySpec& key) { return key.start.skips_blanks; })) {
    ignored.insert(0, 1, 'b');
  }
  const bool only_last_resort = ordering.last_resort && std::erase(ignored, 'r') > 0;
  if (ignored.size() == 1) notes.push_back("option '-" + ignored + "' is ignored");
  if (ignored.size() > 1) notes.push_back("options '-" + ignored + "' are ignored");
  if (only_last_resort) notes.emplace_back("option '-r' only applies to last-resort comparison");
}

}  // namespace

std::vector<std::string> ordering_notes(const LineOrdering& ordering) {
  const Locale& locale = *ordering.locale;
  std::vector<std::string> notes;
  if (!locale.was_found()) notes.emplace_back("failed to set locale");
  notes.push_back("text ordering performed using " +
                  (locale.collation_name() == "C"
                       ? "simple byte comparison"
                       : gnu_quote(locale.collation_name()) + " sorting rules"));
  const std::vector<KeySpec> keys = ordering.effective_keys();
  for (std::size_t i = 0; i < ordering.keys.size(); ++i) {
    note_key(keys[i], "key " + std::to_string(i + 1), ordering, notes);
  }
  note_numbers(ordering, keys, notes);
  note_unused_letters(ordering, keys, notes);
  return notes;
}

KeyUnderliner::KeyUnderliner(const LineOrdering& ordering)
    : locale_(ordering.locale),
      fields_(ordering.separator, ordering.locale),
      keys_(ordering.effective_keys()),
      marks_whole_line_(keys_.empty() || ordering.last_resort) {}

void KeyUnderliner::annotate(std::string_view line, std::string& out) const {
  std::replace_copy(line.begin(), line.end(), std::back_inserter(out), '\t', '>');
  out += '\n';
  for (const KeySpec& key : keys_) underline(line, used_part(line, key), out);
  if (marks_whole_line_) underline(line, line, out);
}

std::string_view KeyUnderliner::used_part(std::string_view line, const KeySpec& key) const {
  // GNU sort skips the blanks at the start of a line only as far as the key's end.
  KeySpec place = key;
  place.start.skips_blanks &= key.start.field != 0 || key.start.offset != 0;
  std::string_view text = fields_.key(line, place);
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
