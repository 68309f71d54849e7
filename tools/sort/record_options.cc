#include "tools/sort/record_options.h"

#include <cstdlib>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/query/record_options.h"
#include "libsort/records/schema.h"
#include "tools/cli/text.h"
#include "tools/cli/values.h"
#include "tools/sort/gnu_values.h"

namespace spillway::cli {
namespace {

constexpr Option kOrdering[] = {
    gnu_option('b', "ignore-leading-blanks", "", "Ignore the blanks before a key."),
    gnu_option('d', "dictionary-order", "", "Consider only blanks, letters and digits."),
    gnu_option('f', "ignore-case", "", "Fold lower case to upper case."),
    gnu_option('g', "general-numeric-sort", "", "Compare as floating-point numbers, such as 1e-3."),
    gnu_option('h', "human-numeric-sort", "", "Compare sizes with a suffix, such as 2K and 1G."),
    gnu_option('i', "ignore-nonprinting", "", "Consider only printable characters."),
    gnu_option('M', "month-sort", "", "Compare as month names: unknown, then JAN to DEC."),
    gnu_option('n', "numeric-sort", "", "Compare as decimal numbers, exactly."),
    gnu_option('R', "random-sort", "", "Shuffle, keeping equal keys together."),
    gnu_option(0, "random-source", "FILE", "Take the random bytes for -R from FILE."),
    gnu_option('r', "reverse", "", "Reverse the order."),
    gnu_option(0, "sort", "WORD",
               "general-numeric, human-numeric, month, numeric, random or version.",
               "general-numeric human-numeric month numeric random version"),
    gnu_option('V', "version-sort", "", "Compare the numbers within text by value."),
};
constexpr std::string_view kSortWordLetters = "ghMnRV";

constexpr Option kRecords[] = {
    gnu_option('k', "key", "KEY", "Sort by a key; repeat it for more. KEY is described below."),
    gnu_option('t', "field-separator", "SEP",
               "Fields are separated by the byte SEP, not by blanks."),
    gnu_option('s', "stable", "", "Keep lines with equal keys in input order."),
    gnu_option('u', "unique", "", "Keep only the first line of each key. A check demands that."),
    gnu_option('z', "zero-terminated", "", "Lines end with NUL, not with a line feed."),
    {.name = "record-size", .value = "N", .help = "Records are N bytes each, with no terminator."},
    {.name = "key-size",
     .value = "N",
     .help = "Order such records by their first N bytes; ties stay in input order."},
    {.name = "input-codec",
     .value = "CODEC",
     .help = "Decompress every input with CODEC, whatever its name.",
     .choices = kCodecChoices},
};

constexpr Option kFormats[] = {
    {.name = "jsonl",
     .help =
         "Read JSON Lines. A column is a path, such as meta.ts or tags[0]. Lines are written back "
         "byte for byte."},
    {.name = "comment",
     .value = "PREFIX",
     .help = "Keep the leading lines that start with PREFIX on top; repeat it for more."},
    {.name = "preset",
     .value = "FORMAT",
     .help = "Sort vcf, sam, bed, gff or pairs by position, under its header, as the format's own "
             "tools do. A .gz output is BGZF.",
     .choices = "vcf sam bed gff pairs"},
    {.name = "record-start",
     .value = "REGEX",
     .help = "A record runs from a line that matches REGEX to the next such line, as a log's entry "
             "does with its stack trace. The syntax is RE2's."},
};

constexpr Option kTables[] = {
    {.name = "header",
     .value = "N",
     .help = "Keep the first N lines (1 if not given) on top. One of them names the columns.",
     .value_is_optional = true},
    {.name = "csv",
     .help = "Read CSV, with a header unless --header=0. The separator comes from -t or from the "
             "header. Without keys, rows are ordered cell by cell. They are written back byte for "
             "byte."},
    {.name = "ragged",
     .help = "Allow rows with more cells than the header, and count their cells from the left."},
    {.name = "by",
     .value = "COLUMN",
     .help =
         "Sort by COLUMN[:TYPE][:desc], a name, a number or a range such as 4-5; repeat it for "
         "more. "
         "TYPE is text, nocase, number, date, date=FORMAT, version, size or ip. Ties stay in input "
         "order, and missing values go last."},
    {.name = "per",
     .value = "COLUMN",
     .help = "Group the rows by COLUMN[:TYPE][:desc]; repeat it for more. --by then orders each "
             "group, and --limit, --count and --sum apply to each."},
    {.name = "decimal-comma", .help = "Read numbers and sizes in columns as 1.234,5."},
    {.name = "decimal-point",
     .help = "Read them as 1,234.5. Without either option, the first rows decide."},
    {.name = "date-format",
     .value = "FORMAT",
     .help = "Read dates in columns as strptime(3) does, such as %d/%m/%Y; %f is a fraction of a "
             "second. Without it, the first rows decide."},
};

constexpr Option kResults[] = {
    {.name = "limit",
     .value = "N",
     .help = "Write only the first N records of the result, or of each group under --per."},
    {.name = "count",
     .help = "Write each distinct line once, after its count, as uniq -c does. In CSV and JSON the "
             "count comes last. Under --per, write one row for each group."},
    {.name = "sum",
     .value = "COLUMN",
     .help = "Add up COLUMN exactly, for each group of --per or else for all rows; repeat it for "
             "more."},
    {.name = "by-count",
     .help = "With --count, put the most frequent first. --count -rn does not: it orders by the "
             "numbers in the lines, and not by their counts."},
    {.name = "keep-order",
     .help = "With -u, or with --per and --limit, write what is kept in input order."},
    {.name = "shuffle",
     .help = "Write the records in a random order. Unlike -R, it parts equal lines. Under --per, "
             "shuffle within each group."},
    {.name = "seed", .value = "N", .help = "Make --shuffle give the same order every time."},
};

// POSIX 2001 dropped +POS, and POSIX 2008 allowed it again.
bool standard_has_obsolete_keys() {
  const char* const text = std::getenv("_POSIX2_VERSION");
  if (text == nullptr) return true;
  char* end = nullptr;
  const long version = std::strtol(text, &end, 10);
  return *end != '\0' || version < 200112 || version >= 200809;
}

// Only GNU sort's own options end with status 1.
std::size_t choose_own_word(const Argument& argument) {
  try {
    Argument lower = argument;
    std::ranges::transform(*lower.value, lower.value->begin(), ascii_lower);
    return choose_word(lower);
  } catch (const BadWord& error) {
    throw UsageError(error.what());
  }
}

std::size_t parse_byte_count(const Argument& argument) {
  const std::string option = concat({"--", argument.option->name});
  const std::uint64_t bytes = parse_size(option, *argument.value);
  if (bytes == 0 || bytes > kMaxRecordBytes) {
    throw UsageError(option + " must be from 1 byte to " + format_bytes(kMaxRecordBytes));
  }
  return bytes;
}

}  // namespace

std::vector<OptionGroup> record_option_groups() {
  return {{"Ordering", kOrdering},
          {"Records and keys", kRecords},
          {"Formats", kFormats},
          {"Tables", kTables},
          {"Results", kResults}};
}

RecordOptionParser::RecordOptionParser(const Command& command, const Invocation& invocation,
                                       FileSortOptions& options)
    : options_(options), takes_obsolete_keys_(standard_has_obsolete_keys()) {
  if (command.name == "join") options.join = "inner";
  options.locale.clear();
  options.detects_formats = !invocation.as_gnu_sort;
  options.parsers = invocation.parsers;
}

std::size_t RecordOptionParser::take(std::span<const Argument> arguments, std::size_t at) {
  if (arguments[at].option == nullptr) return take_operand(arguments.subspan(at));
  const Argument& argument = arguments[at];
  return take_gnu_option(argument) || take_format(argument) || take_table_option(argument) ||
                 take_result_option(argument)
             ? 1
             : 0;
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

bool RecordOptionParser::take_gnu_option(const Argument& argument) {
  if (argument.is("sort")) {
    options_.ordering += kSortWordLetters[choose_word(argument)];
  } else if (KeyLetters().add(argument.option->letter)) {
    options_.ordering += argument.option->letter;
  } else if (argument.is("random-source")) {
    set_once(options_.random_source, argument, "random sources");
  } else if (argument.is('k')) {
    parse_key(options_.keys.emplace_back(*argument.value));  // Here it is never an obsolete one.
  } else if (argument.is('t')) {
    separators_.push_back(*argument.value);
  } else if (argument.is('s')) {
    options_.stable = true;
  } else if (argument.is('u')) {
    options_.unique = true;
  } else if (argument.is('z')) {
    options_.zero_terminated = true;
  } else {
    return false;
  }
  return true;
}

bool RecordOptionParser::take_format(const Argument& argument) {
  if (argument.is("record-size")) {
    options_.record_size = parse_byte_count(argument);
  } else if (argument.is("key-size")) {
    options_.key_size = parse_byte_count(argument);
  } else if (argument.is("input-codec")) {
    options_.input_codec = argument.value;
  } else if (argument.is("csv")) {
    options_.csv = true;
  } else if (argument.is("jsonl")) {
    options_.jsonl = true;
  } else if (argument.is("comment")) {
    options_.comments.push_back(*argument.value);
  } else if (argument.is("preset")) {
    options_.preset = kPresetNames.at(choose_own_word(argument));
  } else if (argument.is("record-start")) {
    options_.record_start = argument.value;
  } else {
    return false;
  }
  return true;
}

bool RecordOptionParser::take_table_option(const Argument& argument) {
  if (argument.is("header")) {
    options_.header = argument.value ? parse_count("--header", *argument.value) : 1;
  } else if (argument.is("ragged")) {
    options_.ragged = true;
  } else if (argument.is("by") || argument.is("on")) {
    options_.by.push_back(*argument.value);
  } else if (argument.is("per")) {
    options_.per.push_back(*argument.value);
  } else if (argument.is("type")) {
    options_.join = kJoinTypeNames.at(choose_own_word(argument));
  } else if (argument.is("decimal-comma") || argument.is("decimal-point")) {
    options_.decimal_mark = argument.is("decimal-comma") ? ',' : '.';
  } else if (argument.is("date-format")) {
    options_.date_format = argument.value;
  } else {
    return false;
  }
  return true;
}

bool RecordOptionParser::take_result_option(const Argument& argument) {
  if (argument.is("limit")) {
    options_.limit = parse_count("--limit", *argument.value);
  } else if (argument.is("count")) {
    options_.count = true;
  } else if (argument.is("sum")) {
    options_.sums.push_back(*argument.value);
  } else if (argument.is("by-count")) {
    options_.by_count = true;
  } else if (argument.is("keep-order")) {
    options_.keep_order = true;
  } else if (argument.is("shuffle")) {
    options_.shuffle = true;
  } else if (argument.is("seed")) {
    options_.seed = parse_count("--seed", *argument.value);
  } else {
    return false;
  }
  return true;
}

void RecordOptionParser::finish() {
  const bool is_table =
      options_.csv || !options_.by.empty() || !options_.per.empty() || !options_.sums.empty();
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
