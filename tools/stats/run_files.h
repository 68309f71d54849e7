// --stats, --trace and --report: the files in which a command tells of its run.
#pragma once

#include "tools/cli/command.h"
#include "tools/stats/stats_file.h"
#include "tools/stats/stats_json.h"

namespace spillway::cli {

constexpr Option kStatsOption = {
    .name = "stats",
    .value = "FILE",
    .help = "Write counters, spills, merges, times and settings to FILE as JSON."};
constexpr Option kTraceOption = {
    .name = "trace",
    .value = "FILE",
    .help = "Write what each thread or task did to FILE, as trace events for Perfetto."};
constexpr Option kReportOption = {
    .name = "report",
    .value = "FILE",
    .help = "Write a page of charts to FILE, as HTML that needs nothing else."};

constexpr Option kEmulateDiskOption = {
    .name = "emulate-disk",
    .value = "DISK",
    .help =
        "Make the temporary files as slow as hdd, cloud, sata or nvme, or as a disk such as "
        "read=125M,write=125M,iops=3000,latency=1ms,seek=0. It may be given for each -T.",
    .choices = "hdd cloud sata nvme"};

struct RunPaths {
  std::optional<std::string> stats;
  std::optional<std::string> trace;
  std::optional<std::string> report;
  std::vector<std::string> others;  // The files that the command's other options name.

  // Returns false if the argument is none of the three.
  bool take(const Argument& argument);
  [[nodiscard]] bool any() const { return stats || wants_timeline(); }
  [[nodiscard]] bool wants_timeline() const { return trace || report; }
};

// The command as it was typed, but for the values of variables and secrets, since people pass these
// files on.
std::string command_line(const Invocation& invocation);
RunSubject subject_of(const Invocation& invocation, std::span<const std::string> inputs);

// Made before the run, so that a wrong name does not come to light hours later.
class RunFiles {
 public:
  // `inputs` and `is_output` tell what the command reads or writes, besides `paths.others`.
  RunFiles(const RunPaths& paths, const Invocation& invocation, std::span<const std::string> inputs,
           const IsTaken& is_output = {});

  // The run's result is in place by now, so a failure is reported but does not fail the command:
  // its status must not say that the files are as they were.
  template <typename Result>
  void write(const Result& result, double seconds) {
    if (stats_ || trace_ || report_) write(stats_json(subject_, result, seconds));
  }

 private:
  void write(const std::string& stats_json);

  RunSubject subject_;
  const Invocation& invocation_;
  std::optional<StatsFile> stats_;
  std::optional<StatsFile> trace_;
  std::optional<StatsFile> report_;
};

}  // namespace spillway::cli
