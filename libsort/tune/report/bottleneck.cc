#include <algorithm>

#include "libsort/tune/report/run_page.h"
#include "libsort/tune/wording.h"

namespace spillway::tune {
namespace {

constexpr double kBusyShare = 0.7;  // Of the threads' time. Under it, they mostly waited.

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

}  // namespace

std::string name_bottleneck(const RunRecord& record) {
  if (!record.attempts.empty()) return bottleneck_of_job(record);
  const Stats& stats = record.stats;
  const auto longest = std::max_element(stats.phases.begin(), stats.phases.end(),
                                        [](auto& a, auto& b) { return a.seconds < b.seconds; });
  if (longest == stats.phases.end() || longest->seconds < 0.01)
    return "The run was too short to have a bottleneck.";
  const std::map<std::string, std::string> work = {
      {"collect", "reading and sorting the input"},
      {"map", "mapping and sorting the input"},
      {"merge", "the extra passes of merging"},
      {"output", "the last merge and writing the output"},
      {"commit", "putting the output in place"},
      {"shuffle", "fetching map outputs"},
      {"reduce", "the last merge and the reducer"}};
  const auto known = work.find(longest->name);
  std::string name = known == work.end() ? longest->name : known->second;
  double seconds = longest->seconds;
  if (longest == stats.phases.begin()) {
    const bool is_spilling = stats.blocked_seconds > seconds / 2;
    if (is_spilling) name = "spilling, while collection waits for room in the buffer";
    seconds = is_spilling ? stats.blocked_seconds : seconds - stats.blocked_seconds;
  }
  const double cores = longest->cpu_seconds / longest->seconds;
  const std::string cause = cores >= kBusyShare * record.threads ? "limited by the processor"
                            : cores >= kBusyShare
                                ? "with too little for all threads to do, or waiting for I/O"
                                : "mostly waiting for I/O or for another process";
  return "The bottleneck is " + name + ": " + percent(seconds / record.seconds) + " of the time, " +
         cause + " (" + fixed(cores, 1) + " of " + counted(record.threads, "thread") + " busy).";
}

}  // namespace spillway::tune
