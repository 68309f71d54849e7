#include "tools/sort/record_options.h"

#include <sys/random.h>

#include <cstdlib>

#include "libsort/base/errors.h"
#include "libsort/keys/locale.h"
#include "tools/cli/text.h"
#include "tools/cli/values.h"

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

constexpr Option kTables[] = {
    {.name = "header",
     .value = "N",
     .help = "Keep the first N lines (1 if not given) on top. One of them names the columns.",
     .value_is_optional = true},
    {.name = "csv",
     .help = "Read CSV, with a header unless --header=0. The separator comes from -t or from the "
             "header. Without keys, rows are ordered cell by cell. They are written back byte for "
             "byte."},
    {.name = "by",
     .value = "COLUMN",
     .help =
         "Sort by COLUMN[:TYPE][:desc], a name or a number; repeat it for more. TYPE is text, "
         "number, date, version or size. Ties stay in input order, and missing values go last."},
    {.name = "decimal-comma", .help = "Read numbers and sizes in columns as 1.234,5."},
    {.name = "decimal-point",
     .help = "Read them as 1,234.5. Without either option, the first rows decide."},
    {.name = "date-format",
     .value = "FORMAT",
     .help = "Read dates in columns as strptime(3) does, such as %d/%m/%Y; %f is a fraction of a "
             "second. Without it, the first rows decide."},
};

// POSIX 2001 dropped +POS, and POSIX 2008 allowed it again.
bool standard_has_obsolete_keys() {
  const char* const text = std::getenv("_POSIX2_VERSION");
  if (text == nullptr) return true;
  char* end = nullptr;
  const long version = std::strtol(text, &end, 10);
  return *end != '\0' || version < 200112 || version >= 200809;
}

RandomSalt random_salt(const std::optional<std::string>& source) {
  RandomSalt salt;
  if (!source) {
    if (getentropy(salt.data(), salt.size()) != 0)
      throw system_failure("cannot get random bytes", errno);
    return salt;
  }
  const File file = File::open_input(*source == "-" ? "./-" : *source);
  if (read_fully(plain_queue(), file, salt, kStreamOffset) < salt.size()) {
    throw Error(ErrorCode::bad_input,
                file.name() + " is too short: --random-source needs 16 bytes");
  }
  return salt;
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
  return {{"Ordering", kOrdering}, {"Records and keys", kRecords}, {"Tables", kTables}};
}

std::size_t choose_word(const Argument& argument) {
  const std::vector<std::string_view> words = split(argument.option->choices, " ");
  const auto matches = [&](std::string_view word) { return word.starts_with(*argument.value); };
  if (std::count_if(words.begin(), words.end(), matches) != 1) {
    throw BadWord(concat({"invalid argument ", in_quotes(*argument.value), " for --",
                          argument.option->name, "; it takes ", join(words, ", ")}));
  }
  return std::find_if(words.begin(), words.end(), matches) - words.begin();
}

void set_once(std::optional<std::string>& value, const Argument& argument) {
  if (value && value != argument.value) {
    throw UsageError(
        concat({"--", argument.option->name, " is given twice, with different values"}));
  }
  value = argument.value;
}

RecordOptionParser::RecordOptionParser(const Invocation& invocation)
    : takes_obsolete_keys_(standard_has_obsolete_keys()) {
  options_.codec_by_extension = !invocation.as_gnu_sort;
}

std::size_t RecordOptionParser::take(std::span<const Argument> arguments, std::size_t at) {
  if (arguments[at].option == nullptr) return take_operand(arguments.subspan(at));
  return take_gnu_option(arguments[at]) || take_own_option(arguments[at]) ? 1 : 0;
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
    const auto key = takes_obsolete_keys_ ? parse_obsolete_key(*rest[0].value, end) : std::nullopt;
    if (key) {
      options_.ordering.keys.push_back(*key);
      return has_end ? 2 : 1;
    }
    if (has_end) throw UsageError("invalid option " + in_quotes(*end));
  }
  files_.push_back(*rest[0].value);
  return 1;
}

bool RecordOptionParser::take_gnu_option(const Argument& argument) {
  LineOrdering& ordering = options_.ordering;
  if (argument.is("sort")) {
    ordering.global_letters.add(kSortWordLetters[choose_word(argument)]);
  } else if (argument.is("random-source")) {
    set_once(random_source_, argument);
  } else if (argument.is('k')) {
    ordering.keys.push_back(parse_key(*argument.value));
  } else if (argument.is('t')) {
    separators_.push_back(*argument.value);
  } else if (argument.is('s')) {
    stable_ = true;
  } else if (argument.is('u')) {
    options_.unique = true;
  } else if (argument.is('z')) {
    options_.terminator = '\0';
  } else {
    return ordering.global_letters.add(argument.option->letter);
  }
  return true;
}

bool RecordOptionParser::take_own_option(const Argument& argument) {
  if (argument.is("record-size")) {
    options_.record_bytes = parse_byte_count(argument);
  } else if (argument.is("key-size")) {
    options_.key_bytes = parse_byte_count(argument);
  } else if (argument.is("input-codec")) {
    options_.codec = &find_codec(*argument.value);
  } else if (argument.is("header")) {
    options_.header_records = argument.value ? parse_count("--header", *argument.value) : 1;
  } else if (argument.is("csv")) {
    options_.csv = true;
  } else if (argument.is("by")) {
    options_.table.columns.push_back(parse_column(*argument.value));
  } else if (argument.is("decimal-comma") || argument.is("decimal-point")) {
    options_.table.decimal_mark =
        argument.is("decimal-comma") ? DecimalMark::comma : DecimalMark::point;
  } else if (argument.is("date-format")) {
    check_date_format(*argument.value);
    options_.table.date_format = *argument.value;
  } else {
    return false;
  }
  return true;
}

void RecordOptionParser::settle_separator() {
  std::optional<char>& separator = options_.ordering.syntax.separator;
  for (std::string text : separators_) {
    if (text == "\\0") text.assign(1, '\0');
    if (options_.is_table() && (text == "\\t" || text == "tab")) text = "\t";
    if (text.size() != 1) {
      throw UsageError("-t takes one byte, not " + in_quotes(text) + "; in bash, a tab is $'\\t'");
    }
    if (separator.value_or(text[0]) != text[0])
      throw UsageError("-t is given twice, with different values");
    separator = text[0];
  }
  if (options_.csv && separator &&
      std::string_view("\"\r\n").find(*separator) != std::string_view::npos) {
    throw UsageError("a quote or a line end cannot separate the fields of CSV");
  }
}

void RecordOptionParser::settle_table() {
  TableOrdering& table = options_.table;
  const LineOrdering& ordering = options_.ordering;
  if (table.columns.empty()) {
    if (!table.decimal_mark && table.date_format.empty()) return;
    throw UsageError(
        "--decimal-comma, --decimal-point and --date-format describe columns, and so need --by");
  }
  if (!ordering.keys.empty() || ordering.global_letters.has_any("bdfghiMnRV")) {
    throw UsageError(
        "--by cannot be combined with -k or with ordering options other than -r; "
        "give the column a type, as in --by price:number");
  }
  for (ColumnSpec& column : table.columns) column.descending ^= ordering.global_letters.has('r');
}

void RecordOptionParser::check_fixed_records() const {
  if (options_.key_bytes > options_.record_bytes) {
    throw UsageError("--key-size needs a --record-size that is at least as large");
  }
  const LineOrdering& ordering = options_.ordering;
  if (options_.record_bytes != 0 &&
      (!ordering.effective_keys().empty() || ordering.syntax.separator || options_.is_table() ||
       options_.terminator == '\0')) {
    throw UsageError(
        "records of a fixed size are ordered by their bytes: of the ordering options, "
        "only --key-size, -r, -s and -u apply");
  }
}

RecordOptions RecordOptionParser::finish() {
  settle_separator();
  settle_table();
  check_fixed_records();
  LineOrdering& ordering = options_.ordering;
  ordering.last_resort = !stable_ && !options_.unique;
  ordering.locale = std::make_shared<Locale>("");
  const std::vector<KeySpec> keys = ordering.effective_keys();
  if (std::any_of(keys.begin(), keys.end(),
                  [](const KeySpec& key) { return key.letters.has('R'); })) {
    ordering.salt = random_salt(random_source_);
    shuffles_by_chance_ = !random_source_;
  }
  return options_;
}

}  // namespace spillway::cli
