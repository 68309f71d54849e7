#include "libsort/query/option_table.h"

#include <algorithm>

namespace spillway {
namespace {

using O = FileSortOptions;
using enum FileOption::Trait;

// The rows that are facts keep their order, in which manifests have them.
constexpr FileOption kFileOptions[] = {
    {"Ordering", gnu_option('b', "ignore-leading-blanks", "", "Ignore the blanks before a key."),
     &O::ordering, is_alias, "b"},
    {"Ordering",
     gnu_option('d', "dictionary-order", "", "Consider only blanks, letters and digits."),
     &O::ordering, is_alias, "d"},
    {"Ordering", gnu_option('f', "ignore-case", "", "Fold lower case to upper case."), &O::ordering,
     is_alias, "f"},
    {"Ordering",
     gnu_option('g', "general-numeric-sort", "",
                "Compare as floating-point numbers, such as 1e-3."),
     &O::ordering, is_alias, "g"},
    {"Ordering",
     gnu_option('h', "human-numeric-sort", "", "Compare sizes with a suffix, such as 2K and 1G."),
     &O::ordering, is_alias, "h"},
    {"Ordering", gnu_option('i', "ignore-nonprinting", "", "Consider only printable characters."),
     &O::ordering, is_alias, "i"},
    {"Ordering",
     gnu_option('M', "month-sort", "", "Compare as month names: unknown, then JAN to DEC."),
     &O::ordering, is_alias, "M"},
    {"Ordering", gnu_option('n', "numeric-sort", "", "Compare as decimal numbers, exactly."),
     &O::ordering, is_alias, "n"},
    {"Ordering", gnu_option('R', "random-sort", "", "Shuffle, keeping equal keys together."),
     &O::ordering, is_alias, "R"},
    {"Ordering", gnu_option(0, "random-source", "FILE", "Take the random bytes for -R from FILE."),
     &O::random_source, for_parquet},
    {"Ordering", gnu_option('r', "reverse", "", "Reverse the order."), &O::ordering, for_parquet,
     "r", "ordering"},
    {"Ordering", gnu_option('V', "version-sort", "", "Compare the numbers within text by value."),
     &O::ordering, is_alias, "V"},
    {"Records and keys",
     gnu_option('k', "key", "KEY", "Sort by a key; repeat it for more. KEY is described below."),
     &O::keys, 0, "", "keys"},
    {"Records and keys",
     gnu_option('t', "field-separator", "SEP",
                "Fields are separated by the byte SEP, not by blanks."),
     &O::field_separator, for_joins},
    {"Records and keys",
     gnu_option('s', "stable", "", "Keep lines with equal keys in input order."), &O::stable,
     for_joins | for_parquet},
    {"Records and keys",
     gnu_option('u', "unique", "", "Keep only the first line of each key. A check demands that."),
     &O::unique, for_parquet},
    {"Records and keys",
     gnu_option('z', "zero-terminated", "", "Lines end with NUL, not with a line feed."),
     &O::zero_terminated, for_joins},
    {"Records and keys",
     {.name = "record-size", .value = "N", .help = "Records are N bytes each, with no terminator."},
     &O::record_size},
    {"Records and keys",
     {.name = "key-size",
      .value = "N",
      .help = "Order such records by their first N bytes; ties stay in input order."},
     &O::key_size},
    {"Records and keys",
     {.name = "input-codec",
      .value = "CODEC",
      .help = "Decompress every input with CODEC, whatever its name.",
      .choices = kCodecChoices},
     &O::input_codec,
     for_joins},
    {"Formats",
     {.name = "jsonl",
      .help = "Read JSON Lines. A column is a path, such as meta.ts or tags[0]. Lines are written "
              "back byte for byte."},
     &O::jsonl,
     for_joins | is_fact},
    {"Formats",
     {.name = "preset",
      .value = "FORMAT",
      .help = "Sort vcf, sam, bed, gff or pairs by position, under its header, as the format's own "
              "tools do. A .gz output is BGZF.",
      .choices = "vcf sam bed gff pairs"},
     &O::preset,
     is_fact},
    {"Formats",
     {.name = "record-start",
      .value = "REGEX",
      .help = "A record runs from a line that matches REGEX to the next such line, as a log's "
              "entry does with its stack trace. The syntax is RE2's."},
     &O::record_start,
     is_fact},
    {"Formats",
     {.name = "comment",
      .value = "PREFIX",
      .help = "Keep the leading lines that start with PREFIX on top; repeat it for more."},
     &O::comments,
     for_joins | is_fact,
     "",
     "comments"},
    {"Tables",
     {.name = "header",
      .value = "N",
      .help = "Keep the first N lines (1 if not given) on top. One of them names the columns.",
      .value_is_optional = true},
     &O::header,
     for_joins,
     "1"},
    {"Tables",
     {.name = "footer",
      .value = "N",
      .help = "The last N lines of each input (1 if not given) are no rows, as a row of totals is "
              "not. They stay at the end, and count in no sum.",
      .value_is_optional = true},
     &O::footer,
     for_joins | is_fact,
     "1"},
    {"Tables",
     {.name = "csv",
      .help = "Read CSV, with a header unless --header=0. The separator comes from -t or from the "
              "header. Without keys, rows are ordered cell by cell. They are written back byte for "
              "byte."},
     &O::csv,
     for_joins},
    {"Tables",
     {.name = "ragged",
      .help = "Allow rows with more cells than the header, and count their cells from the left."},
     &O::ragged,
     for_joins},
    {"Tables",
     {.name = "by",
      .value = "COLUMN",
      .help =
          "Sort by COLUMN[:TYPE][:desc], a name, a number or a range such as 4-5; repeat it "
          "for more. TYPE is text, nocase, number, float, date, date=FORMAT, version, size or ip. "
          "Ties stay in input order, and missing values go last. A summary is ordered by its own "
          "columns, as in --by sum_amount:desc."},
     &O::by,
     for_joins | for_parquet},
    {"Tables",
     {.name = "per",
      .value = "COLUMN",
      .help = "Group the rows by COLUMN[:TYPE][:desc]; repeat it for more. --by then orders each "
              "group, and --limit, --count and --sum apply to each."},
     &O::per,
     for_parquet},
    {"Tables",
     {.name = "column",
      .value = "NAME:TYPE",
      .help = "Give a column its type: as a key, in a diff, and in an output of another format, "
              "where all others are text; repeat it for more."},
     &O::columns,
     for_joins | for_parquet | is_fact,
     "",
     "columns"},
    {"Tables",
     {.name = "decimal-comma", .help = "Read numbers and sizes in columns as 1.234,5."},
     &O::decimal_mark,
     for_joins,
     ",",
     "decimal_mark"},
    {"Tables",
     {.name = "decimal-point",
      .help = "Read them as 1,234.5. Without either option, the first rows decide."},
     &O::decimal_mark,
     for_joins | is_alias,
     "."},
    {"Tables",
     {.name = "date-format",
      .value = "FORMAT",
      .help = "Read dates in columns as strptime(3) does, such as %d/%m/%Y; %f is a fraction of a "
              "second. Without it, the first rows decide."},
     &O::date_format,
     for_joins},
    {"Tables",
     {.name = "first-month",
      .value = "N",
      .help = "Stamps without a year, as syslog writes them, start with month N. Without it, the "
              "first rows decide."},
     &O::first_month,
     for_joins | is_fact},
    {"Results",
     {.name = "limit",
      .value = "N",
      .help = "Write only the first N records of the result, or of each group under --per."},
     &O::limit,
     for_joins | for_parquet},
    {"Results",
     {.name = "count",
      .help = "Write each distinct line once, after its count, as uniq -c does. In CSV and JSON "
              "the count comes last. Under --per, write one row for each group."},
     &O::count,
     for_parquet},
    {"Results",
     {.name = "sum",
      .value = "COLUMN",
      .help = "Add up COLUMN exactly, for each group of --per or else for all rows; repeat it for "
              "more."},
     &O::sums,
     for_parquet,
     "",
     "sums"},
    {"Results",
     {.name = "min",
      .value = "COLUMN",
      .help =
          "Likewise find the least of COLUMN[:TYPE], which is a number unless a type is given."},
     &O::mins,
     for_parquet | is_fact,
     "",
     "mins"},
    {"Results",
     {.name = "max", .value = "COLUMN", .help = "Or the greatest."},
     &O::maxes,
     for_parquet | is_fact,
     "",
     "maxes"},
    {"Results",
     {.name = "mean",
      .value = "COLUMN",
      .help = "Or the mean of the numbers that are not missing."},
     &O::means,
     for_parquet | is_fact,
     "",
     "means"},
    {"Results",
     {.name = "by-count",
      .help = "With --count, put the most frequent first. --count -rn does not: it orders by the "
              "numbers in the lines, and not by their counts."},
     &O::by_count,
     for_parquet},
    {"Results",
     {.name = "keep-order",
      .help = "With -u, or with --per and --limit, write what is kept in input order."},
     &O::keep_order,
     for_parquet},
    {"Results",
     {.name = "shuffle",
      .help = "Write the records in a random order. Unlike -R, it parts equal lines. Under --per, "
              "shuffle within each group."},
     &O::shuffle,
     for_parquet},
    {"Results",
     {.name = "seed", .value = "N", .help = "Make --shuffle give the same order every time."},
     &O::seed,
     for_parquet},
    {"Join",
     {.name = "on",
      .value = "COLUMN",
      .help = "Match rows by COLUMN[:TYPE], a name, a number or a path that both inputs have; "
              "repeat it for more. A=B pairs a column of the first with one of the second. A join "
              "without it takes whole lines as the key."},
     &O::by,
     for_joins | for_parquet | is_alias},
    {"Join",
     {.name = "type",
      .value = "TYPE",
      .help = "inner, the default, writes each pair of rows that match. left adds the rows of A "
              "that have no match, and full those of B too. semi writes the rows of A that have a "
              "match, and anti those that have none.",
      .choices = "inner left full semi anti"},
     &O::join,
     for_joins | for_parquet,
     "",
     "join"},
    {"Join", {.name = "diff"}, &O::diff, for_joins | for_parquet},

    {"Modes", gnu_option('m', "merge", "", "Merge files that are sorted already."), &O::merge,
     for_parquet},
    {"Modes",
     gnu_option(0, "debug", "",
                "Underline the keys in each line, and warn of doubtful options. For tables and "
                "JSON, say how they are read."),
     &O::debug, for_joins | for_parquet},
    {"Files",
     gnu_option('o', "output", "FILE",
                "Replace FILE with the result, atomically. It may be an input."),
     &O::output, for_joins | for_parquet},
    {"Files",
     {.name = "output-codec",
      .value = "CODEC",
      .help =
          "Compress the result with CODEC[:LEVEL][:hadoop|:native], whatever the output's name.",
      .choices = kCodecChoices},
     &O::output_codec,
     for_joins | for_parquet},
    {"Files",
     {.name = "shards",
      .value = "N",
      .help = "Deal the result in order into N files of about one size, each with the header, and "
              "with no key in two. -o names them, as in part-%03d.csv.zst."},
     &O::shards,
     for_joins | for_parquet},
    {"Files",
     {.name = "shard-size",
      .value = "SIZE",
      .help = "The same, into files of at most SIZE, unless one key needs more. Text is measured "
              "before compression, and Parquet on disk."},
     &O::shard_size,
     for_joins | for_parquet},
    {"Files",
     {.name = "overwrite",
      .help = "Remove the shards of an earlier set that have higher numbers than the new ones, or "
              "replace a directory whose files are no inputs."},
     &O::overwrite,
     for_joins | for_parquet},
    {"Files",
     {.name = "fsync", .help = "Do not finish before the result is safe on disk."},
     &O::fsync,
     for_joins | for_parquet},
    {"Files",
     {.name = "resume",
      .value = "DIR",
      .help = "Keep the runs in DIR, so that the same command goes on from them after a kill, a "
              "crash or a full disk. Implies --fsync."},
     &O::resume,
     for_joins | for_parquet},
    {"Data sets",
     {.name = "partition-by",
      .value = "COLUMN",
      .help = "Deal the result into directories such as day=2024-05-01 under -o DIR; repeat it for "
              "more levels. DIR is replaced as a whole."},
     &O::partition_by,
     for_joins | for_parquet | is_fact},
    {"Data sets",
     {.name = "cluster-by",
      .value = "COLUMN",
      .help = "Order the rows along a Hilbert curve over up to 8 such columns, so that a filter on "
              "any of them skips row groups."},
     &O::cluster_by,
     for_joins | for_parquet | is_fact},
    {"Data sets",
     {.name = "output-format",
      .value = "FORMAT",
      .help = "Convert the result to parquet, csv, tsv or jsonl, whatever the output's name.",
      .choices = "parquet csv tsv jsonl"},
     &O::output_format,
     for_joins | for_parquet},
    {"Data sets",
     {.name = "row-group-size",
      .value = "ROWS",
      .help = "End Parquet's row groups after so many rows, or sooner if -S has no room for them."},
     &O::row_group_size,
     for_joins | for_parquet},

    {"Resources",
     gnu_option(
         0, "compress-program", "PROGRAM",
         "Compress spills with PROGRAM, and expand them with PROGRAM -d. --spill-codec is faster."),
     &O::compress_program, for_joins | for_parquet},
};

}  // namespace

std::string FileOption::spelling() const {
  return option.letter != 0 ? std::string{'-', option.letter} : "--" + std::string(option.name);
}

std::string FileOption::name_of_member() const {
  std::string name(member_name.empty() ? option.name : member_name);
  std::ranges::replace(name, '-', '_');
  return name;
}

std::vector<std::string> FileOption::values_in(const FileSortOptions& options) const {
  using Values = std::vector<std::string>;
  struct Speller {
    std::string_view implied;
    Values operator()(bool is_on) const { return is_on ? Values{"on"} : Values(); }
    Values operator()(const std::string& letters) const {
      return (*this)(letters.find(implied) != letters.npos);
    }
    Values operator()(const std::optional<std::string>& text) const {
      return text ? Values{*text} : Values();
    }
    Values operator()(const Values& texts) const { return texts; }
    Values operator()(std::optional<char> byte) const {
      return byte && (implied.empty() || implied[0] == *byte) ? Values{{*byte}} : Values();
    }
    Values operator()(std::size_t size) const {
      return size != 0 ? Values{std::to_string(size)} : Values();
    }
    Values operator()(std::optional<std::uint64_t> number) const {
      return number ? Values{std::to_string(*number)} : Values();
    }
  };
  return std::visit([&](auto its_member) { return Speller{implied_value}(options.*its_member); },
                    member);
}

void FileOption::reset_in(FileSortOptions& options) const {
  std::visit([&](auto its_member) { options.*its_member = {}; }, member);
}

std::span<const FileOption> file_options() { return kFileOptions; }

const FileOption* first_option_without(FileOption::Trait trait, const FileSortOptions& options) {
  const auto* const found = std::ranges::find_if(kFileOptions, [&](const FileOption& row) {
    return !row.has(trait) && !row.values_in(options).empty();
  });
  return found != std::end(kFileOptions) ? found : nullptr;
}

}  // namespace spillway
