#include "libsort/keys/column_spec.h"

#include "libsort/base/errors.h"
#include "libsort/base/spelling.h"
#include "libsort/base/text.h"
#include "libsort/keys/cell_types.h"
#include "libsort/keys/locale.h"

namespace spillway {
namespace {

constexpr std::array<std::string_view, 8> kTypeNames = {"text", "number", "date",   "version",
                                                        "size", "ip",     "nocase", "float"};
constexpr std::string_view kFormatMark = ":date=";

Error unknown_column(const ColumnSpec& spec, const std::vector<std::string>& names) {
  constexpr std::size_t kMostListed = 100;
  std::string message = "there is no column " + in_quotes(spec.column);
  if (names.empty()) message += ": without a header, columns are numbers from 1";
  for (std::size_t i = 0; i < std::min(names.size(), kMostListed); ++i) {
    message += (i == 0 ? "; the columns are " : ", ") + in_quotes(trim(names[i]));
  }
  if (names.size() > kMostListed) message += ", ...";
  if (names.size() == 1 && names[0].find_first_of(",;|") != std::string::npos) {
    message += "; add --csv, or name the separator with -t";
  }
  return {ErrorCode::invalid_argument, message + advice_on_column(spec.column, names)};
}

bool is_all_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

std::string_view without_outer_spaces(std::string_view name) {
  name = trim(name);
  while (consume(name, kNoBreakSpace)) name = trim(name);
  while (name.ends_with(kNoBreakSpace)) {
    name = trim(name.substr(0, name.size() - kNoBreakSpace.size()));
  }
  return name;
}

}  // namespace

bool ColumnSpec::is_numbered() const { return is_all_digits(column) || numbers().first != 0; }

std::pair<std::size_t, std::size_t> ColumnSpec::numbers() const {
  std::string_view from = std::string_view(column).substr(0, column.find('-'));
  std::string_view to = std::string_view(column).substr(column.find('-') + 1);
  if (!is_all_digits(from) || !is_all_digits(to)) return {};
  const std::size_t first = take_count(from).value_or(0);
  const std::size_t last = take_count(to).value_or(0);
  if (first == 0 || last < first) return {};
  return {first, last};
}

std::string_view ColumnSpec::type_name() const {
  return kTypeNames[static_cast<std::size_t>(type)];
}

std::string ColumnSpec::spelling() const {
  std::string text = shell_word(column);
  if (type != Type::text) text.append(":") += type_name();
  if (!date_format.empty()) text.append("=") += shell_word(date_format);
  return descending ? text + ":desc" : text;
}

std::string advice_on_column(std::string_view column, const std::vector<std::string>& names) {
  std::vector<std::string_view> words(names.size());
  std::ranges::transform(names, words.begin(), trim);
  std::string nearest = suggest(column, words);
  const std::size_t colon = column.rfind(':');
  if (!nearest.empty() || colon == column.npos) return nearest;
  words.assign(kTypeNames.begin(), kTypeNames.end());
  words.insert(words.end(), {"asc", "desc"});
  return "; the types are text, number, float, date, version, size, ip and nocase, and :desc comes "
         "last" +
         suggest(column.substr(colon + 1), words);
}

ColumnSpec parse_column(std::string_view text) {
  const auto take_suffix = [&](std::string_view word) {
    const std::size_t colon = text.rfind(':');
    if (colon == std::string_view::npos ||
        !equal_ignoring_case(trim(text.substr(colon + 1)), word)) {
      return false;
    }
    text = text.substr(0, colon);
    return true;
  };
  ColumnSpec spec;
  spec.descending = !take_suffix("asc") && take_suffix("desc");
  if (const std::size_t mark = text.find(kFormatMark); mark != text.npos) {
    spec.date_format = text.substr(mark + kFormatMark.size());
    check_date_format(spec.date_format);
    text = text.substr(0, mark + kFormatMark.size() - 1);
  }
  const auto* const type = std::find_if(kTypeNames.begin(), kTypeNames.end(), take_suffix);
  spec.has_type = type != kTypeNames.end();
  if (spec.has_type) spec.type = static_cast<ColumnSpec::Type>(type - kTypeNames.begin());
  spec.column = trim(text);
  if (spec.column.empty()) {
    throw Error(ErrorCode::invalid_argument, "a column is missing, as in --by price:number:desc");
  }
  return spec;
}

std::vector<std::size_t> find_name(const std::vector<std::string>& names, std::string_view wanted) {
  std::optional<Locale> utf8;
  if (std::any_of(wanted.begin(), wanted.end(), [](char byte) { return (byte & 0x80) != 0; })) {
    utf8.emplace("C.UTF-8");
  }
  const auto is_alike = [&](std::string_view name) {
    return utf8 ? utf8->fold_case(name) == utf8->fold_case(wanted)
                : equal_ignoring_case(name, wanted);
  };
  std::vector<std::size_t> exact;
  std::vector<std::size_t> loose;
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::string_view name = without_outer_spaces(names[i]);
    if (name == wanted) exact.push_back(i);
    if (is_alike(name) || (i == 0 && consume(name, "#") && is_alike(trim(name))))
      loose.push_back(i);
  }
  return exact.empty() ? loose : exact;
}

std::size_t find_named_column(const ColumnSpec& spec, const std::vector<std::string>& names) {
  const std::vector<std::size_t> matches = find_name(names, spec.column);
  if (matches.empty()) throw unknown_column(spec, names);
  if (matches.size() == 1) return matches[0];
  throw Error(ErrorCode::invalid_argument, "columns " + std::to_string(matches[0] + 1) + " and " +
                                               std::to_string(matches[1] + 1) +
                                               " are both called " + in_quotes(spec.column) +
                                               "; give --by the number of one");
}

}  // namespace spillway
