// --stats, --trace and --report: the files in which a command tells of its run.
#pragma once

#include "tools/cli/command.h"
#include "tools/stats/stats_file.h"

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

// The command as it was typed.
std::string command_line(const Invocation& invocation);

// Made before the run, so that a wrong name does not come to light hours later.
class RunFiles {
 public:
  // `files` and `is_output` tell what the command reads or writes, besides `paths.others`.
  RunFiles(const RunPaths& paths, const Invocation& invocation, std::span<const std::string> files,
           const IsTaken& is_output = {});

  // The run's result is in place by now, so a failure is reported but does not fail the command:
  // its status must not say that the files are as they were.
  void write(const std::string& stats_json);

 private:
  const Invocation& invocation_;
  std::optional<StatsFile> stats_;
  std::optional<StatsFile> trace_;
  std::optional<StatsFile> report_;
};

}  // namespace spillway::cli
