#include <algorithm>
#include <numeric>

#include "libsort/tune/report/run_page.h"
#include "libsort/tune/wording.h"

namespace spillway::tune {
namespace {

constexpr double kBusyShare = 0.7;      // Of the threads' time.
constexpr double kLongWaitShare = 0.4;  // Of the run's time.

std::string bottleneck_of_job(const RunRecord& record) {
  double maps_end = 0;
  double map_seconds = 0;
  double maps = 0;
  for (const RunRecord::Attempt& attempt : record.attempts) {
    if (attempt.id.find("_m_") == std::string::npos) continue;
    maps_end = std::max(maps_end, attempt.end_seconds);
    map_seconds += attempt.end_seconds - attempt.start_seconds;
    ++maps;
  }
  const double planning = record.stats.phases.empty() ? 0 : record.stats.phases[0].seconds;
  const double mapping = std::max(maps_end - planning, 0.0);
  const double reducing = record.seconds - planning - mapping;
  const double most = std::max({planning, mapping, reducing});
  const std::string share = percent(most / record.seconds) + " of the time";
  if (most == planning)
    return "The bottleneck is starting up, cutting splits and sampling, with " + share + ".";
  if (most == reducing)
    return "The bottleneck is the reduces, which run on for " + share + " after the last map.";
  return "The bottleneck is the maps, with " + share + ": " +
         counted(static_cast<std::uint64_t>(maps), "attempt") + " of " +
         format_seconds(map_seconds / maps) + " on average, with " +
         counted(record.stats.spills.size(), "spill") + ".";
}

std::string describe_stage(const std::string& name) {
  const std::map<std::string, std::string> descriptions = {
      {"input file", "reading the input"},
      {"input pipe", "the pipe that brings the input"},
      {"input codec", "the codec of the input"},
      {"keys", "finding and encoding the keys"},
      {"sorting", "sorting the buffer"},
      {"spill codec", "the codec of the spills"},
      {"temporary files", "the disk of the temporary files"},
      {"output codec", "the codec of the output"},
      {"output file", "writing the output"},
      {"output pipe", "the pipe that takes the output"}};
  return descriptions.contains(name) ? descriptions.at(name) : name;
}

// Empty if the stages explain neither the run's waiting nor most of its work.
std::string slowest_stage(const RunRecord& record) {
  const std::vector<StageStats>& stages = record.stats.stages;
  if (stages.empty()) return "";
  const StageStats& awaited = *std::max_element(stages.begin(), stages.end(), [](auto& a, auto& b) {
    return a.wait_seconds < b.wait_seconds;
  });
  const StageStats& busiest = *std::max_element(
      stages.begin(), stages.end(), [](auto& a, auto& b) { return a.cpu_seconds < b.cpu_seconds; });
  // A busy machine also makes threads wait, but then in every stage alike.
  if (awaited.wait_seconds > kLongWaitShare * record.seconds &&
      awaited.wait_seconds > busiest.cpu_seconds &&
      record.cpu_seconds < kBusyShare * record.threads * record.seconds) {
    return describe_stage(awaited.name) + ": threads waited " +
           format_seconds(awaited.wait_seconds) + " for it, in a run of " +
           format_seconds(record.seconds);
  }
  const double staged_seconds =
      std::accumulate(stages.begin(), stages.end(), 0.0,
                      [](double sum, const StageStats& stage) { return sum + stage.cpu_seconds; });
  const bool explains_work = busiest.cpu_seconds > record.cpu_seconds - staged_seconds;
  if (!explains_work || busiest.cpu_seconds + busiest.wait_seconds < record.seconds / 10) return "";
  return describe_stage(busiest.name) + ", with " +
         percent(busiest.cpu_seconds / record.cpu_seconds) + " of the processor time";
}

// For work that has no stage, such as a task's mapper. Empty if no phase is long.
std::string longest_phase(const RunRecord& record) {
  const std::map<std::string, std::string> work = {
      {"collect", "reading and sorting the input"},
      {"map", "mapping and sorting the input"},
      {"merge", "the extra passes of merging"},
      {"reorder", "the second sort, into the order of the result"},
      {"output", "the last merge and writing the output"},
      {"commit", "putting the output in place"},
      {"shuffle", "fetching map outputs"},
      {"reduce", "the last merge and the reducer"}};
  const std::vector<PhaseStats>& phases = record.stats.phases;
  const PhaseStats& longest = *std::max_element(
      phases.begin(), phases.end(), [](auto& a, auto& b) { return a.seconds < b.seconds; });
  if (longest.seconds < record.seconds / 5) return "";
  return (work.contains(longest.name) ? work.at(longest.name) : longest.name) + ", with " +
         percent(longest.seconds / record.seconds) + " of the time";
}

}  // namespace

std::string name_bottleneck(const RunRecord& record) {
  if (!record.attempts.empty()) return bottleneck_of_job(record);
  if (record.stats.phases.empty() || record.seconds < 0.02)
    return "The run was too short to have a bottleneck.";
  const std::string stage = slowest_stage(record);
  const std::string cause = stage.empty() ? longest_phase(record) : stage;
  return (cause.empty() ? "No stage or phase took much of the time"
                        : "The bottleneck is " + cause) +
         ". On average, " + fixed(record.cpu_seconds / record.seconds, 1) + " of " +
         counted(record.threads, "thread") + " worked.";
}

}  // namespace spillway::tune
