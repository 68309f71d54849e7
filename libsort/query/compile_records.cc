#include <sys/random.h>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/cell_types.h"
#include "libsort/keys/gnu_wording.h"
#include "libsort/keys/hilbert.h"
#include "libsort/keys/locale.h"
#include "libsort/query/compile.h"
#include "libsort/query/option_table.h"
#include "libsort/query/parquet_part.h"

namespace spillway {
namespace {

template <typename Value>
Value draw_random() {
  Value value;
  if (getentropy(&value, sizeof value) != 0) throw system_failure("cannot get random bytes", errno);
  return value;
}

RandomSalt random_salt(const std::optional<std::string>& source) {
  if (!source) return draw_random<RandomSalt>();
  RandomSalt salt;
  const File file = File::open_input(*source == "-" ? "./-" : *source);
  if (read_fully(plain_queue(), file, salt, kStreamOffset) < salt.size()) {
    throw GnuMistake(file.name() + " is too short: --random-source needs 16 bytes",
                     gnu_quote(*source) + ": end of file");
  }
  return salt;
}

template <typename Choice>
Choice named(std::span<const std::string_view> names, const std::string& name, const char* what) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Choice>(found - names.begin());
  std::string message = std::string("unknown ") + what + " " + in_quotes(name) + "; it takes";
  for (const std::string_view known : names) message.append(" ").append(known);
  throw UsageError(message);
}

KeySpec compile_key(std::string_view text) {
  const std::size_t space = text.rfind(' ');
  if (!text.starts_with('+') || space == text.npos) return parse_key(text);
  const std::string_view end = text.substr(space + 1);
  const std::optional<KeySpec> key =
      parse_obsolete_key(text.substr(0, space), end.empty() ? std::nullopt : std::optional(end));
  return key ? *key : parse_key(text);
}

void take_ordering(const FileSortOptions& given, RecordOptions& options) {
  LineOrdering& ordering = options.ordering;
  for (const char letter : given.ordering) {
    if (ordering.global_letters.add(letter)) continue;
    throw UsageError("unknown ordering " + in_quotes({&letter, 1}) + "; the letters are " +
                     std::string(KeyLetters::kAll));
  }
  for (const std::string& key : given.keys) ordering.keys.push_back(compile_key(key));
  ordering.separator = given.field_separator;
  ordering.last_resort = !given.stable && !given.unique;
  ordering.tells_texts_apart = given.csv || given.jsonl || given.record_start || given.join ||
                               given.diff || (options.result.count && !given.unique);
  ordering.locale = std::make_shared<Locale>(given.locale.c_str());
  if (!given.locale.empty() && !ordering.locale->was_found()) {
    throw UsageError("the locale " + in_quotes(given.locale) +
                     " is not installed; locale -a lists those that are");
  }
}

void take_format(const FileSortOptions& given, RecordOptions& options) {
  if ((given.jsonl || given.record_start) && given.parsers == nullptr) {
    throw MissingPart(
        MissingPart::Part::parsers,
        "jsonl and record_start need FileSortOptions::parsers; link spillway::parsers, and pass "
        "text_parsers()");
  }
  if (given.jsonl) options.json = given.parsers->make_json_reader;
  if (given.record_start)
    options.record_start = given.parsers->make_line_matcher(*given.record_start);
  if (given.preset) options.preset = named<Preset>(kPresetNames, *given.preset, "preset");
  if (std::ranges::count(given.comments, "") > 0)
    throw UsageError("--comment needs a prefix, as in --comment '#'");
  if (given.record_size > kMaxRecordBytes)
    throw UsageError("--record-size must be from 1 byte to " + format_bytes(kMaxRecordBytes));
  if (given.csv && given.field_separator &&
      std::string_view("\"\r\n").find(*given.field_separator) != std::string_view::npos) {
    throw UsageError("a quote or a line end cannot separate the fields of CSV");
  }
}

void take_columns(const FileSortOptions& given, TableOrdering& table) {
  for (const std::string& column : given.partition_by) {
    const ColumnSpec& spec = table.columns.emplace_back(parse_column(column));
    if (spec.has_type || spec.descending || spec.numbers().first != spec.numbers().second)
      throw UsageError(
          "--partition-by takes one column, with no type and no direction: a directory is named by "
          "the text of its cells");
  }
  if (given.cluster_by.size() > HilbertOrder::kMostColumns)
    throw UsageError(
        "--cluster-by takes at most 8 columns; each further one makes all less selective");
  for (const std::string& column : given.cluster_by) table.columns.push_back(parse_column(column));
  table.partition_columns = given.partition_by.size();
  // A curve in one column is that column's order.
  table.cluster_columns = given.cluster_by.size() > 1 ? given.cluster_by.size() : 0;
  for (const std::string& column : given.per) table.columns.push_back(parse_column(column));
  if (!given.per.empty()) table.group_columns = table.columns.size();
  for (const std::string& column : given.by) {
    ColumnSpec& spec = table.columns.emplace_back(parse_column(column));
    if (!given.join && !given.diff) continue;
    const std::size_t equals = spec.column.find('=');
    table.right_names.emplace_back(trim(std::string_view(spec.column).substr(equals + 1)));
    spec.column = trim(spec.column.substr(0, equals));
    if (spec.column.empty() || table.right_names.back().empty())
      throw UsageError("--on " + in_quotes(column) + " lacks a column, as in --on id=user_id");
  }
  for (const std::string& column : given.columns) {
    const ColumnSpec& spec = table.declared.emplace_back(parse_column(column));
    if (!spec.has_type || spec.descending)
      throw UsageError("--column " + in_quotes(column) +
                       " needs a name and a type, as in --column price:number" +
                       advice_on_column(spec.column, {}));
  }
  if (given.decimal_mark) {
    if (*given.decimal_mark != ',' && *given.decimal_mark != '.')
      throw UsageError("decimal_mark is a comma or a point");
    table.spelling.numbers.mark =
        given.decimal_mark == ',' ? DecimalMark::comma : DecimalMark::point;
  }
  if (given.date_format) check_date_format(table.spelling.dates.format = *given.date_format);
  if (given.first_month) {
    if (*given.first_month < 1 || *given.first_month > 12)
      throw UsageError("--first-month is a number from 1 to 12");
    table.spelling.dates.first_month = static_cast<int>(*given.first_month);
  }
  table.is_ragged = given.ragged;
}

ResultOptions compile_result(const FileSortOptions& given) {
  constexpr std::string_view kReason = "each of them sets the order of the result";
  refuse_together(given.by_count && given.keep_order, "--by-count", "--keep-order", kReason);
  refuse_together(given.shuffle && (given.by_count || given.keep_order),
                  given.by_count ? "--by-count" : "--keep-order", "--shuffle", kReason);
  if (given.seed && !given.shuffle) throw UsageError("--seed needs --shuffle");
  ResultOptions result{.count = given.count || given.by_count,
                       .limit = given.limit.value_or(UINT64_MAX),
                       .order = given.by_count     ? ResultOrder::count
                                : given.keep_order ? ResultOrder::input
                                : given.shuffle    ? ResultOrder::random
                                                   : ResultOrder::keys,
                       .seed = given.seed.value_or(0)};
  if (given.shuffle && !given.seed) result.seed = draw_random<std::uint64_t>();
  using enum Aggregate;
  for (const auto& [function, columns] : {std::pair(sum, &given.sums),
                                          {min, &given.mins},
                                          {max, &given.maxes},
                                          {mean, &given.means}}) {
    for (const std::string& column : *columns) {
      AggregateSpec& spec =
          result.aggregates.emplace_back(AggregateSpec{parse_column(column), function});
      const std::string option = "--" + std::string(kAggregateNames[static_cast<int>(function)]);
      if (!spec.has_type) spec.type = ColumnSpec::Type::number;
      if ((function == sum || function == mean) &&
          (spec.descending || spec.type != ColumnSpec::Type::number))
        throw UsageError(option +
                         " takes a column of numbers, with no other type and no direction");
      if (spec.descending) throw UsageError(option + " takes no direction");
    }
  }
  if (given.join)
    result.join = named<JoinType>(std::span(kJoinTypeNames).first(static_cast<int>(JoinType::diff)),
                                  *given.join, "type of join");
  if (given.diff) result.join = JoinType::diff;
  return result;
}

std::string adding_option(const ResultOptions& result) {
  return "--" + std::string(result.aggregates.empty()
                                ? "count"
                                : kAggregateNames[static_cast<int>(result.aggregates[0].function)]);
}

void check_result(const RecordOptions& options) {
  const ResultOptions& result = options.result;
  const TableOrdering& table = options.table;
  refuse_together(options.record_bytes != 0 && result.count, "--record-size", "--count");
  if (options.summarises()) {
    const std::string adding = adding_option(result);
    refuse_together(options.unique, "-u", adding,
                    "the totals are of all rows; pipe from sort -u to leave out repeats");
  }
  if (result.order == ResultOrder::input) {
    refuse_together(result.count || options.summarises(), "--keep-order", adding_option(result),
                    "a total has no place in the input");
    if (!options.unique && !options.limits_groups()) {
      throw UsageError(
          "--keep-order needs -u, or --per with --limit; alone it would only copy the input");
    }
  }
  const bool has_keys = table.columns.size() > table.group_columns ||
                        (table.columns.empty() && !options.ordering.effective_keys().empty());
  if (options.shuffles_at_once() && has_keys) {
    throw UsageError(
        "--shuffle ignores keys, unless -u is to drop their repeats; -R shuffles whole keys");
  }
}

void check_join(const FileSortOptions& given) {
  if (!given.join && !given.diff) return;
  if (given.diff && given.by.empty())
    throw UsageError("a diff needs the key by which rows are paired, as in --on id");
  refuse_together(given.diff && (given.join || given.limit), "diff",
                  given.join ? "--type" : "--limit");
  if (const FileOption* const row = first_option_without(FileOption::for_joins, given)) {
    throw UsageError(row->spelling() +
                     " does not apply to a join, which takes lines, tables or JSON Lines, and of "
                     "the options for order and results only its columns and a limit");
  }
}

void check_format(const RecordOptions& options) {
  const std::pair<bool, std::string_view> formats[] = {
      {options.csv, "--csv"},
      {options.json != nullptr, "--jsonl"},
      {options.preset.has_value(), "--preset"},
      {options.record_start != nullptr, "--record-start"},
      {options.record_bytes != 0, "--record-size"}};
  std::string_view chosen;
  for (const auto& [is_given, option] : formats) {
    refuse_together(is_given && !chosen.empty(), chosen, option,
                    "each of them says what a record is");
    if (is_given) chosen = option;
  }
  refuse_together(options.record_bytes != 0 && !options.comment_prefixes.empty(), "--record-size",
                  "--comment");
  refuse_together(options.record_bytes != 0 && options.footer_lines, "--record-size", "--footer");
  const LineOrdering& ordering = options.ordering;
  refuse_together(options.json != nullptr && (!ordering.keys.empty() || ordering.separator),
                  "--jsonl", ordering.keys.empty() ? "-t" : "-k",
                  "JSON has paths and not fields, as in --by meta.id");
  if (!options.preset) return;
  refuse_together(options.unique, "--preset", "-u", "different records may share a position");
  if (options.has_columns() || !ordering.keys.empty() ||
      ordering.global_letters.has_any(KeyLetters::kAll) || ordering.separator ||
      options.header_records) {
    throw UsageError(
        "--preset sets the fields, the order and the header, so -k, -t, -r and the like cannot go "
        "with it; for another order, use --comment in its place");
  }
}

void settle_table(RecordOptions& options) {
  TableOrdering& table = options.table;
  const LineOrdering& ordering = options.ordering;

  if (!options.has_columns()) {
    if (!table.declared.empty()) return;
    const auto& [numbers, dates] = table.spelling;
    if (!numbers.mark && dates.format.empty() && dates.first_month == 0) return;
    throw UsageError(
        "--decimal-comma, --decimal-point, --date-format and --first-month describe columns, and "
        "so need --by");
  }
  if (!ordering.keys.empty() || ordering.global_letters.has_any("bdghiMnRV")) {
    throw UsageError(std::string(table.group_columns > 0 ? "--per"
                                 : table.columns.empty() ? "--sum"
                                                         : "--by") +
                     " cannot be combined with -k or with ordering options other than -r and -f; "
                     "give the column a type, as in --by price:number");
  }
  for (ColumnSpec& column : table.columns) {
    column.descending ^= ordering.global_letters.has('r');
    if (column.is_text() && ordering.global_letters.has('f'))
      column.type = ColumnSpec::Type::nocase;
  }
}

void check_fixed_records(const RecordOptions& options) {
  if (options.key_bytes > options.record_bytes) {
    throw UsageError("--key-size needs a --record-size that is at least as large");
  }
  const LineOrdering& ordering = options.ordering;
  if (options.record_bytes != 0 && (!ordering.effective_keys().empty() || ordering.separator ||
                                    options.is_table() || options.terminator == '\0')) {
    throw UsageError(
        "records of a fixed size are ordered by their bytes: of the ordering options, "
        "only --key-size, -r, -s and -u apply");
  }
}

}  // namespace

void refuse_together(bool both, std::string_view one, std::string_view other,
                     std::string_view reason) {
  if (!both) return;
  std::string message = "options ";
  message.append(one).append(" and ").append(other).append(" are incompatible");
  throw UsageError(reason.empty() ? message : message.append(": ").append(reason));
}

bool summarises(const FileSortOptions& options) {
  return !options.sums.empty() || !options.mins.empty() || !options.maxes.empty() ||
         !options.means.empty() || ((options.count || options.by_count) && !options.per.empty());
}

std::string_view result_option(const FileSortOptions& options) {
  return options.count            ? "--count"
         : !options.sums.empty()  ? "--sum"
         : !options.mins.empty()  ? "--min"
         : !options.maxes.empty() ? "--max"
         : !options.means.empty() ? "--mean"
         : options.by_count       ? "--by-count"
         : options.keep_order     ? "--keep-order"
         : options.shuffle        ? "--shuffle"
                                  : "";
}

RecordOptions compile_records(const FileSortOptions& options) {
  check_join(options);
  RecordOptions records;
  records.terminator = options.zero_terminated ? '\0' : '\n';
  records.record_bytes = options.record_size;
  records.key_bytes = options.key_size;
  records.csv = options.csv;
  records.comment_prefixes = options.comments;
  records.header_records = options.header;
  records.footer_lines = options.footer;
  records.unique = options.unique;
  records.result = compile_result(options);
  records.is_sharded = options.shards || options.shard_size || !options.partition_by.empty();
  records.keeps_ties = !options.partition_by.empty();
  if (options.input_codec) records.codec = &find_codec(*options.input_codec);
  records.codec_by_extension = options.detects_formats;
  take_ordering(options, records);
  take_format(options, records);
  take_columns(options, records.table);
  refuse_together(options.preset && !result_option(options).empty(), "--preset",
                  result_option(options),
                  "a preset writes every record, in the order of its format");
  check_result(records);
  settle_table(records);
  check_format(records);
  check_fixed_records(records);
  if (records.ordering.is_random()) records.ordering.salt = random_salt(options.random_source);
  return records;
}

}  // namespace spillway
