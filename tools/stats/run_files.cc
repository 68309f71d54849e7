#include "tools/stats/run_files.h"

#include "libsort/tune/report/run_page.h"
#include "libsort/tune/report/trace.h"
#include "libsort/tune/wording.h"
#include "tools/cli/console.h"

namespace spillway::cli {

bool RunPaths::take(const Argument& argument) {
  std::optional<std::string>* const path = argument.is("stats")    ? &stats
                                           : argument.is("trace")  ? &trace
                                           : argument.is("report") ? &report
                                                                   : nullptr;
  if (path != nullptr) *path = argument.value;
  return path != nullptr;
}

std::string command_line(const Invocation& invocation) {
  return invocation.program + " " +
         tune::as_command_line({invocation.words.begin(), invocation.words.end()});
}

RunFiles::RunFiles(const RunPaths& paths, const Invocation& invocation,
                   std::span<const std::string> files, const IsTaken& is_output)
    : invocation_(invocation) {
  if (!paths.any()) return;
  std::vector<std::string> taken = paths.others;
  taken.insert(taken.end(), files.begin(), files.end());
  const auto open = [&](std::optional<StatsFile>& file, const char* option,
                        const std::optional<std::string>& path) {
    if (!path) return;
    file.emplace(option, *path, [&](const std::string& name) {
      return is_one_of(name, taken) || (is_output && is_output(name));
    });
    if (*path != "-") taken.push_back(*path);
  };
  open(stats_, "--stats", paths.stats);
  open(trace_, "--trace", paths.trace);
  open(report_, "--report", paths.report);
}

void RunFiles::write(const std::string& stats_json) {
  const auto save = [&](StatsFile& file, const std::string& text) {
    try {
      file.write(text);
    } catch (const Error& error) {
      report(invocation_.program, std::string("warning: the result is whole, but ") + error.what());
    }
  };
  if (stats_) save(*stats_, stats_json);
  if (!trace_ && !report_) return;
  const tune::RunRecord record = tune::parse_run(stats_json);
  if (trace_) save(*trace_, tune::trace_json(record));
  if (report_) {
    save(*report_, tune::run_page(invocation_.program, command_line(invocation_), record));
  }
}

}  // namespace spillway::cli
