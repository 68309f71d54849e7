#include "tools/sort/record_options.h"
#include "libsort/query/compile.h"

#include <cstdlib>
#include <deque>

#include "libsort/base/errors.h"
#include "libsort/base/quantities.h"
#include "libsort/base/text.h"
#include "libsort/query/record_options.h"
#include "libsort/records/schema.h"
#include "tools/cli/text.h"
#include "tools/sort/gnu_values.h"

namespace spillway::cli {
namespace {

constexpr Option kSortWord[] = {gnu_option(
    0, "sort", "WORD", "general-numeric, human-numeric, month, numeric, random or version.",
    "general-numeric human-numeric month numeric random version")};
constexpr std::string_view kSortWordLetters = "ghMnRV";

// POSIX 2001 dropped +POS, and POSIX 2008 allowed it again.
bool standard_has_obsolete_keys() {
  const char* const text = std::getenv("_POSIX2_VERSION");
  if (text == nullptr) return true;
  char* end = nullptr;
  const long version = std::strtol(text, &end, 10);
  return *end != '\0' || version < 200112 || version >= 200809;
}

// Puts the value of an argument into a member of FileSortOptions.
struct ValueSetter {
  const Argument& argument;
  std::string value;

  [[nodiscard]] std::string name() const { return concat({"--", argument.option->name}); }

  void operator()(bool& flag) const { flag = true; }
  void operator()(std::string& letters) const { letters += value; }
  void operator()(std::vector<std::string>& texts) const { texts.push_back(value); }
  void operator()(std::optional<char>& byte) const { byte = value[0]; }

  void operator()(std::optional<std::string>& text) const {
    using Plural = std::pair<std::string_view, std::string_view>;
    for (const auto& [option, plural] : {Plural("output", "output files"),
                                         {"random-source", "random sources"},
                                         {"compress-program", "compress programs"},
                                         {"resume", "--resume directories"}}) {
      if (argument.is(option)) return set_once(text, argument, plural);
    }
    const std::string_view choices = argument.option->choices;
    text = choices.empty() || choices == kCodecChoices
               ? value
               : spillway::split(choices, ' ')[choose_own_word()];
  }

  void operator()(std::size_t& bytes) const {
    bytes = parse_size(name(), value);
    if (bytes == 0 || bytes > kMaxRecordBytes)
      throw UsageError(name() + " must be from 1 byte to " + format_bytes(kMaxRecordBytes));
  }

  void operator()(std::optional<std::uint64_t>& number) const {
    number =
        argument.option->value == "SIZE" ? parse_size(name(), value) : parse_count(name(), value);
  }

  // Only GNU sort's own options end with status 1.
  [[nodiscard]] std::size_t choose_own_word() const try {
    Argument lower = argument;
    std::ranges::transform(value, lower.value->begin(), ascii_lower);
    return choose_word(lower);
  } catch (const BadWord& error) {
    throw UsageError(error.what());
  }
};

}  // namespace

std::vector<OptionGroup> file_option_groups(const std::function<bool(const FileOption&)>& offers,
                                            std::span<const OptionGroup> own) {
  static std::deque<std::vector<Option>> lists;
  std::vector<OptionGroup> groups;
  const std::span<const FileOption> rows = file_options();
  for (const auto* row = rows.data(); row != rows.data() + rows.size();) {
    const std::string_view title = row->group;
    std::vector<Option>& list = lists.emplace_back();
    for (; row != rows.data() + rows.size() && row->group == title; ++row) {
      if (offers(*row)) list.push_back(row->option);
    }
    for (const OptionGroup& group : own) {
      if (group.title == title) list.insert(list.end(), group.options.begin(), group.options.end());
    }
    if (!list.empty()) groups.push_back({title, list});
  }
  return groups;
}

std::span<const Option> sort_word_option() { return kSortWord; }

RecordOptionParser::RecordOptionParser(const Command& command, const Invocation& invocation,
                                       FileSortOptions& options)
    : options_(options), takes_obsolete_keys_(standard_has_obsolete_keys()) {
  if (command.name == "join") options.join = "inner";
  options.diff = command.name == "diff";
  options.locale.clear();
  options.detects_formats = !invocation.as_gnu_sort;
  options.parsers = invocation.parts.parsers;
  options.parquet = invocation.parts.parquet;
  options.setting_names = kOptionNames;
}

std::size_t RecordOptionParser::take(std::span<const Argument> arguments, std::size_t at) {
  if (arguments[at].option == nullptr) return take_operand(arguments.subspan(at));
  return take_option(arguments[at]) ? 1 : 0;
}

std::size_t RecordOptionParser::take_operand(std::span<const Argument> rest) {
  const auto is_word = [&](std::size_t at, char sign) {
    return at < rest.size() && !rest[at].option && !rest[at].after_double_dash &&
           rest[at].value->size() > 1 && rest[at].value->front() == sign;
  };
  if (is_word(0, '+')) {
    const bool has_end = is_word(1, '-');
    takes_obsolete_keys_ |= has_end && std::getenv("POSIXLY_CORRECT") == nullptr;
    const auto end = has_end ? std::optional<std::string_view>(*rest[1].value) : std::nullopt;
    if (takes_obsolete_keys_ && parse_obsolete_key(*rest[0].value, end)) {
      options_.keys.push_back(concat({*rest[0].value, " ", end.value_or("")}));
      return has_end ? 2 : 1;
    }
    if (has_end) throw UsageError("invalid option " + in_quotes(*end));
  }
  options_.inputs.push_back(*rest[0].value);
  return 1;
}

bool RecordOptionParser::take_option(const Argument& argument) {
  if (argument.is("sort")) {
    options_.ordering += kSortWordLetters[choose_word(argument)];
    return true;
  }
  const std::span<const FileOption> rows = file_options();
  const auto row =
      std::ranges::find_if(rows, [&](const FileOption& it) { return argument.is(it.option.name); });
  if (row == rows.end()) return false;
  if (argument.is('k')) parse_key(*argument.value);  // Here it is never an obsolete one.
  if (argument.is('t')) {
    separators_.push_back(*argument.value);  // What it may be depends on the other options.
    return true;
  }
  const ValueSetter set{argument, argument.value.value_or(std::string(row->implied_value))};
  std::visit([&](auto member) { set(options_.*member); }, row->member);
  return true;
}

void RecordOptionParser::finish() {
  const bool is_table = options_.csv || !options_.by.empty() || !options_.per.empty() ||
                        summarises(options_) || !options_.partition_by.empty() ||
                        !options_.cluster_by.empty();
  std::optional<char>& separator = options_.field_separator;
  for (std::string text : separators_) {
    if (text == "\\0") text.assign(1, '\0');
    if (is_table && (text == "\\t" || text == "tab")) text = "\t";
    if (text.size() != 1) {
      throw GnuMistake("-t takes one byte, not " + in_quotes(text) + "; in bash, a tab is $'\\t'",
                       text.empty() ? "empty tab" : "multi-character tab " + gnu_quote(text));
    }
    if (separator.value_or(text[0]) != text[0]) {
      throw GnuMistake("-t is given twice, with different values", "incompatible tabs");
    }
    separator = text[0];
  }
}

}  // namespace spillway::cli
