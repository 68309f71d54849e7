#include "tools/job/job_report.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "tools/cli/console.h"

namespace spillway::cli {
namespace {

std::string percent(double share) { return std::to_string(static_cast<int>(share * 100)) + "%"; }

// Names come from user code, and go to a terminal.
std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char byte) { return byte < ' '; }, '?');
  return text;
}

std::string counter_lines(const mapreduce::Counters& counters) {
  std::string text;
  for (const auto& [group, members] : counters) {
    const bool is_hadoops = group.starts_with("org.apache.hadoop.");
    text.append("\n  ").append(printable(is_hadoops ? group.substr(group.rfind('.') + 1) : group));
    for (const auto& [name, value] : members) {
      text.append("\n    ").append(printable(name)).append("=").append(std::to_string(value));
    }
  }
  return text;
}

}  // namespace

JobReport::JobReport(std::string program, bool is_quiet)
    : program_(std::move(program)),
      is_quiet_(is_quiet),
      has_terminal_(isatty(STDERR_FILENO) != 0) {}

void JobReport::show(const std::string& line) {
  if (std::exchange(shown_, line) != line) std::fprintf(stderr, "\r%s\x1b[K", line.c_str());
}

void JobReport::progress(const mapreduce::JobProgress& progress) {
  if (has_terminal_ && !is_quiet_)
    show("map " + percent(progress.maps) + " reduce " + percent(progress.reduces));
}

void JobReport::warn(std::string_view text) {
  show("");
  report(program_, std::string("warning: ").append(text));
}

void JobReport::finish(const mapreduce::JobResult& result, double seconds) {
  show("");
  if (result.outcome == mapreduce::Outcome::killed)
    return report(program_, result.id + " was interrupted");
  if (!is_quiet_) {
    std::array<char, 32> time{};
    std::snprintf(time.data(), time.size(), "%.2f", seconds);
    report(program_, result.id + " ran for " + time.data() + " s" + counter_lines(result.counters));
  }
  if (result.outcome == mapreduce::Outcome::failed)
    return report(program_, "the job failed: " + result.failure);
  if (result.abandoned_tasks.empty()) return;
  std::string text =
      "WARNING: THE OUTPUT IS INCOMPLETE. It lacks the records of these tasks, whose failure was "
      "tolerated:";
  for (const std::string& task : result.abandoned_tasks) text.append("\n  ").append(task);
  report(program_, text);
}

}  // namespace spillway::cli
