// spillway sort: GNU sort's command line, and more, over the engine.

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "libsort/base/settings_table.h"
#include "libsort/io/directories.h"
#include "libsort/io/io.h"
#include "libsort/io/paths.h"
#include "libsort/io/temp_directories.h"
#include "libsort/keys/locale.h"
#include "libsort/mapreduce/task/reporter.h"
#include "libsort/query/sinks/shard_names.h"
#include "libsort/records/record_reader.h"
#include "tools/cli/console.h"
#include "tools/cli/text.h"
#include "tools/commands.h"
#include "tools/program.h"
#include "tools/sort/arguments.h"
#include "tools/sort/essentials.h"
#include "tools/sort/gnu_failures.h"
#include "tools/sort/gnu_values.h"
#include "tools/sort/progress_line.h"

namespace spillway::cli {
namespace {

int check(const SortArguments& arguments, const std::string& program) {
  const std::optional<Disorder> disorder = check_order(arguments.options);
  if (!disorder) return kExitSuccess;
  if (arguments.check == 'c') {
    const auto& [path, number, record] = *disorder;
    report(program, concat({path, ":", std::to_string(number), ": disorder",
                            arguments.options.record_size == 0 ? ": " + record : ""}));
  }
  return kExitCheckFailed;
}

// Returns what `sort` does, once the line of progress has gone.
template <typename Sort>
auto with_progress(SortArguments& arguments, const Invocation& invocation, Sort sort) {
  const std::string& program = invocation.program;
  FileSortOptions& options = arguments.options;
  const bool to_stream = !options.output && lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0;
  std::optional<ProgressLine> line;
  if (arguments.progress == When::always) {
    line.emplace(program, 0, to_stream);
  } else if (arguments.progress == When::on_terminal && isatty(STDERR_FILENO) != 0 &&
             (options.output || isatty(STDOUT_FILENO) == 0)) {
    line.emplace(program, 2, to_stream);
  }
  if (line) options.on_progress = [&](const Progress& progress) { line->update(progress); };
  if (line) options.on_wait = [&](bool is_waiting) { line->note_wait(is_waiting); };
  options.on_warning = [&](const std::string& text) { report(program, "warning: " + text); };
  options.on_note = [&](const std::string& text) { report(program, text); };
  return sort(options);
}

// The file stays open across an exec.
File list_in_memory(const std::vector<std::string>& names) {
  const int fd = memfd_create("inputs", 0);
  if (fd < 0) throw system_failure("cannot keep the list of inputs", errno);
  File list(fd, "the list of inputs");
  std::string text;
  for (const std::string& name : names) text.append(name) += '\0';
  write_fully(plain_queue(), list, text, 0);
  return list;
}

// Every shard stays open until the last is complete.
void allow_all_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::string notes() {
  std::string text =
      "With no FILE, or when FILE is -, read standard input. Files named .gz, .bz2, .xz, .zst, "
      ".lz4, "
      ".snappy, .lzo and the like are decompressed or compressed. So is an input that begins with "
      "a codec's signature, and a binary one such as tar is refused. Parquet is sorted with --by. "
      "A directory stands for the files in it, and an output named .parquet is Parquet. "
      "None of this holds "
      "if the program is run under the name sort.\n\n"
      "KEY is F[.C][LETTERS][,F[.C][LETTERS]]: from field F and its byte C, counted from 1, to "
      "another, or to the end of the line. LETTERS are any of bdfghiMnRrV, and replace the "
      "ordering "
      "options for that key.\n\n"
      "Text is ordered as the locale says. LC_ALL=C orders it by bytes, which is fastest.\n\n"
      "The exit status is 0 on success, 1 if a check finds disorder, and 2 on any error.\n\n"
      "Settings for -D:";
  for (const SettingInfo& setting : settings_table()) {
    text += concat({"\n\n", setting.name, setting.alias.empty() ? "" : " or ", setting.alias, " (",
                    setting.values, "; default ", setting.default_value, "). ", setting.help});
  }
  return text;
}

int sort_as_told(SortArguments& arguments, const Invocation& invocation) {
  const Stopwatch watch;
  if (arguments.check != 0) return check(arguments, invocation.program);
  const FileSortOptions& options = arguments.options;

  if (options.debug && options.by.empty() && !options.csv && !invocation.as_gnu_sort &&
      Locale("").has_collation_rules()) {
    report(
        invocation.program,
        "in this locale, spaces and most punctuation only break ties, so 'anna bell' sorts before "
        "'ann adams'; to compare field by field use -k1,1 -k2,2, and for bytes use LC_ALL=C");
  }
  if (arguments.job && invocation.parts.spread == nullptr)
    throw MissingPart(MissingPart::Part::parsers, "--executor needs spillway-full");
  const bool is_pattern =
      !invocation.as_gnu_sort && ShardNames::is_pattern(options.output.value_or(""));
  const bool has_shards = options.shards || options.shard_size || (arguments.job && is_pattern);
  if (has_shards || arguments.job) allow_all_open_files();
  RunFiles run_files(arguments.run_paths, invocation, options.inputs, [&](const std::string& path) {
    const bool is_in_data_set = options.output && is_directory(*options.output) &&
                                entry_name(path).starts_with(real_path(*options.output) + '/');
    if (is_in_data_set || !options.output || options.output->find('%') == std::string::npos)
      return is_in_data_set;
    return has_shards && ShardNames(*options.output).covers(path);
  });
  bool has_rows = false;
  if (arguments.job) {
    const mapreduce::JobResult result = with_progress(
        arguments, invocation,
        [&](const FileSortOptions& it) { return invocation.parts.spread(it, *arguments.job); });
    run_files.write(result, watch.seconds());
    has_rows =
        result.counters.at(std::string(mapreduce::kTaskCounters)).at("REDUCE_OUTPUT_RECORDS") > 0;
  } else {
    const Stats stats =
        with_progress(arguments, invocation,
                      invocation.parts.sort != nullptr ? invocation.parts.sort : sort_files);
    run_files.write(stats, watch.seconds());
    has_rows = stats.counters.at("REDUCE_OUTPUT_RECORDS") > 0;
  }
  if (is_pattern && !has_shards && options.partition_by.empty())
    report(invocation.program,
           "warning: " + in_quotes(*options.output) +
               " is one file of just that name; add --shards to number several");
  return options.diff && has_rows ? kExitCheckFailed : kExitSuccess;
}

}  // namespace

int run_sort(const Command& command, const Invocation& invocation) {
  SortArguments arguments;
  try {
    arguments = parse_sort_arguments(command, invocation);
    return sort_as_told(arguments, invocation);
  } catch (const MissingPart& missing) {
    // A list may have come through a pipe, which cannot be read again. The last such option counts.
    const File list = arguments.has_file_list ? list_in_memory(arguments.options.inputs) : File();
    hand_over(missing, command, invocation,
              arguments.has_file_list ? "--files0-from=" + path_of_open(list) : "");
  } catch (const BadWord& error) {
    report(invocation.program, invocation.as_gnu_sort ? error.gnu_message() : error.what());
    return kExitCheckFailed;
  } catch (const Error& error) {
    const std::optional<std::string> words =
        invocation.as_gnu_sort ? in_gnu_words(error, arguments) : std::nullopt;
    if (!words) throw;
    report(invocation.program, *words);
    return kExitError;
  }
}

Command sort_command() {
  return {
      .name = "sort",
      .summary = "Sort lines, tables or fixed-size records of any size",
      .operands = "[FILE]...",
      .examples =
          {{"Sort a file in place, in 1 GiB of memory", "spillway sort -S 1G -o big.txt big.txt"},
           {"Sort by a name, then by a number", "spillway sort -k1,1 -k2,2n peaks.bed"},
           {"Sort a spreadsheet's export, dearest first",
            "spillway sort --csv --by price:number:desc items.csv"},
           {"Keep the latest row of each id",
            "spillway sort --csv --per id --by updated:date:desc --limit 1 users.csv"},
           {"Find the most frequent lines",
            "spillway sort --count --by-count --limit 10 words.txt"},
           {"Sort JSON Lines by a path", "spillway sort --jsonl --by meta.ts:date events.jsonl"},
           {"Sort a Parquet file",
            "spillway sort --by day --by price:desc in.parquet -o out.parquet"},
           {"Compact a data set into sorted partitions",
            "spillway sort --partition-by day --by user events/ -o events/"},
           {"Sort a table on eight nodes of a cluster",
            "spillway sort --csv --by day:date --executor slurm --nodes 8 sales/ -o sorted/"},
           {"Find the ten largest", "du -h | spillway sort -hr --limit 10"},
           {"Sort compressed files into one", "spillway sort a.gz b.bz2 -o all.zst"}},
      .groups = sort_option_groups(),
      .notes = notes(),
      .run = run_sort,
      .essentials = kSortEssentials,
  };
}

}  // namespace spillway::cli
