// Sorts files as `spillway sort` and `spillway join` do. Those commands are clients of this header.
#pragma once

#include <spillway/error.h>
#include <spillway/host.h>
#include <spillway/settings.h>
#include <spillway/stats.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace spillway {

// The readers of JSON and of regular expressions. They are a library of their own,
// spillway::parsers, so that other programs need not load simdjson and RE2.
struct Parsers;
const Parsers* text_parsers();

// Reads and writes Parquet. It is in spillway::parquet, which needs Arrow's library.
struct ParquetPart;

// A member without a comment is the command's option of that name, and takes the same text. So a
// message that names --date-format means date_format.
struct FileSortOptions {
  std::vector<std::string> inputs;    // Files or directories. "-" is the standard input.
  std::optional<std::string> output;  // Replaced atomically. Unset: the standard output.

  std::string ordering;           // Letters of GNU sort's ordering options, such as "nr".
  std::vector<std::string> keys;  // Each as -k takes it, or in the obsolete form "+1 -2" or "+1 ".
  std::optional<char> field_separator;
  bool stable = false;
  bool unique = false;
  std::optional<std::string> random_source;
  std::string locale = "C";  // "" takes it from the environment, as the command does.

  bool zero_terminated = false;
  std::size_t record_size = 0;
  std::size_t key_size = 0;
  bool csv = false;
  bool jsonl = false;  // Needs `parsers`, and so does record_start.
  std::optional<std::string> record_start;
  std::optional<std::string> preset;
  std::vector<std::string> comments;
  std::optional<std::size_t> header;
  std::optional<std::size_t> footer;
  bool ragged = false;
  std::vector<std::string> by;  // For a join, the columns of --on.
  std::vector<std::string> per;
  std::optional<char> decimal_mark;  // ',' or '.'.
  std::optional<std::string> date_format;
  std::optional<std::size_t> first_month;

  std::optional<std::uint64_t> limit;
  bool count = false;
  std::vector<std::string> sums;
  bool by_count = false;
  bool keep_order = false;
  bool shuffle = false;
  std::optional<std::uint64_t> seed;
  std::optional<std::string> join;  // Joins two inputs: inner, left, full, semi or anti.
  bool merge = false;
  bool debug = false;

  std::optional<std::string> input_codec;
  std::optional<std::string> output_codec;
  bool detects_formats = true;  // Takes codecs from names and signatures, and refuses binary files.
  std::optional<std::uint64_t> shards;
  std::optional<std::uint64_t> shard_size;
  bool overwrite = false;  // Removes shards of an earlier set that the new ones do not replace.
  bool fsync = false;
  std::optional<std::string> resume;

  Settings settings;
  bool limits_process = false;  // The budget also covers the program's own code, stack and heap.
  std::optional<std::string> compress_program;
  Host host;
  const Parsers* parsers = nullptr;
  SettingNames setting_names;  // As warnings call them.

  // These may run on any thread. An exception from the third ends the sort, which cancels it.
  std::function<void(const std::string&)> on_warning;
  std::function<void(const std::string&)> on_note;   // What `debug` says.
  std::function<void(const Progress&)> on_progress;  // Often, and on one thread at a time.
  std::function<void(bool is_waiting)> on_wait;      // For a pipe or a device to give more.

  std::vector<std::string> mins;
  std::vector<std::string> maxes;
  std::vector<std::string> means;
  std::vector<std::string> columns;  // Each as --column takes it.
  bool diff =
      false;  // Compares two inputs on the columns of `by`. They differ if any row is written.
  std::vector<std::string> partition_by;
  std::vector<std::string> cluster_by;
  std::optional<std::uint64_t> row_group_size;
  std::optional<std::string> output_format;
  const ParquetPart* parquet = nullptr;  // sort_parquet_files() sets it.
};

// After a failure, the output is as it was.
Stats sort_files(const FileSortOptions& options);

// The same where an input or the output may be Parquet. It is in spillway::parquet.
// docs/arrow.md says which options apply.
Stats sort_parquet_files(const FileSortOptions& options);

struct Disorder {
  std::string path;
  std::uint64_t number = 0;  // Of the record in its file, from 1. In a table, of its line.
  std::string record;
};

// As sort -c: the first record of the inputs that is out of order. It writes no output.
std::optional<Disorder> check_order(const FileSortOptions& options);

}  // namespace spillway
