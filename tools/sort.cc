// spillway sort: GNU sort's command line, and more, over the engine.

#include <unistd.h>

#include "libsort/base/settings_table.h"
#include "libsort/keys/explain.h"
#include "libsort/sort/check_files.h"
#include "tools/cli/console.h"
#include "tools/cli/text.h"
#include "tools/commands.h"
#include "tools/sort/arguments.h"
#include "tools/sort/progress_line.h"
#include "tools/sort/record_options.h"
#include "tools/stats/stats_json.h"

namespace spillway::cli {
namespace {

int check(const SortArguments& arguments, const std::string& program) {
  const SortRequest& request = arguments.request;
  const CheckResult result =
      check_files(request.inputs, request.records, request.settings, Check::first_disorder);
  if (!result.first_disorder) return kExitSuccess;
  if (arguments.check == 'c') {
    const auto& [path, number, record] = *result.first_disorder;
    report(program, concat({path, ":", std::to_string(number), ": disorder",
                            request.records.record_bytes == 0 ? ": " + record : ""}));
  }
  return kExitCheckFailed;
}

Stats sort_with_progress(SortArguments& arguments, const std::string& program) {
  SortRequest& request = arguments.request;
  const bool to_stream = !request.output.path && lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0;
  std::optional<ProgressLine> line;
  if (arguments.progress == When::always) {
    line.emplace(program, 0, to_stream);
  } else if (arguments.progress == When::on_terminal && isatty(STDERR_FILENO) != 0 &&
             (request.output.path || isatty(STDOUT_FILENO) == 0)) {
    line.emplace(program, 2, to_stream);
  }
  if (line) request.hooks.progress = [&](const Progress& progress) { line->update(progress); };
  if (line) request.on_wait = [&](bool is_waiting) { line->note_wait(is_waiting); };
  request.hooks.warn = [&](const std::string& text) { report(program, "warning: " + text); };
  request.records.table.warn = request.hooks.warn;
  return sort_files(request);
}

int run_sort(const Command& command, const Invocation& invocation) {
  const Stopwatch watch;
  SortArguments arguments;
  try {
    arguments = parse_sort_arguments(command, invocation);
  } catch (const BadWord& error) {
    report(invocation.program, error.what());
    return kExitCheckFailed;
  }
  if (arguments.check != 0) return check(arguments, invocation.program);
  if (arguments.request.underline_keys) {
    for (const std::string& note : ordering_notes(arguments.request.records.ordering)) {
      report(invocation.program, note);
    }
  }

  RunFiles run_files(arguments.run_paths, invocation, arguments.request.inputs,
                     arguments.request.output.path);
  const Stats stats = sort_with_progress(arguments, invocation.program);
  if (arguments.run_paths.any()) run_files.write(stats_json(stats, watch.seconds()));
  return kExitSuccess;
}

std::string notes() {
  std::string text =
      "With no FILE, or when FILE is -, read standard input. Files named .gz, .bz2, .zst, .lz4, "
      ".snappy, .lzo and the like are decompressed or compressed. So is an input that begins with "
      "a codec's signature, and a binary one such as Parquet or tar is refused. None of this holds "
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

}  // namespace

Command sort_command() {
  return {
      .name = "sort",
      .summary = "Sort lines, tables or fixed-size records of any size",
      .operands = "[FILE]...",
      .examples = {{"Sort a file in place, in 1 GiB of memory",
                    "spillway sort -S 1G -o big.txt big.txt"},
                   {"Sort by a name, then by a number", "spillway sort -k1,1 -k2,2n peaks.bed"},
                   {"Sort a spreadsheet's export, dearest first",
                    "spillway sort --csv --by price:number:desc items.csv"},
                   {"Count distinct lines", "spillway sort --count words.txt"},
                   {"Find the ten largest", "du -h | spillway sort -hr --limit 10"},
                   {"Sort compressed files into one", "spillway sort a.gz b.bz2 -o all.zst"}},
      .groups = sort_option_groups(),
      .notes = notes(),
      .run = run_sort,
  };
}

}  // namespace spillway::cli
