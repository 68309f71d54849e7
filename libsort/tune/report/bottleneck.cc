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
  const bool is_sort = record.stats.counters.contains("HEADER_LINES");  // Under --executor.
  if (most == planning)
    return "The bottleneck is starting up, cutting splits and sampling, with " + share +
           ". Fewer and larger inputs, or a smaller sample, would shorten that.";
  if (most == reducing)
    return "The bottleneck is the reduces, which run on for " + share +
           (is_sort ? " after the last map. More shards and nodes would shorten that."
                    : " after the last map. More reducers or a combiner would shorten that.");
  return "The bottleneck is the maps, with " + share + ": " +
         counted(static_cast<std::uint64_t>(maps), "attempt") + " of " +
         format_seconds(map_seconds / maps) + " on average, with " +
         counted(record.stats.spills.size(), "spill") +
         (is_sort ? ". More nodes would help" : ". More slots would help") +
         (record.stats.spills.empty() ? "."
          : is_sort                   ? ", or a larger -S."
                                      : ", or an io.sort.mb that holds a split.");
}

// What it is, and what to do about it.
struct Cause {
  std::string words;
  std::string remedy;
};

Cause cause_of_stage(const std::string& name, const RunRecord& record) {
  const bool is_plain = record.settings.contains("mapreduce.map.output.compress") &&
                        record.settings.at("mapreduce.map.output.compress") == "false";
  const std::map<std::string, Cause> causes = {
      {"input file",
       {"reading the input", "A faster disk for the input would help, or a compressed input."}},
      {"input pipe", {"the pipe that brings the input", "Speed up the program that writes to it."}},
      {"input codec",
       {"the codec of the input", "Store the input with zstd or BGZF, or as several files."}},
      {"keys",
       {"finding and encoding the keys",
        "Simpler keys would help, as would LC_ALL=C or more cores."}},
      {"sorting", {"sorting the buffer", "More cores would help."}},
      {"merging",
       {"merging", "More cores would help, or a larger -S if there are several passes."}},
      {"spill codec",
       {"the codec of the spills", "Try --spill-codec lz4, or none if the disk is fast."}},
      {"temporary files",
       {"the disk of the temporary files",
        std::string("Add -T directories on other disks, or raise -S") +
            (is_plain ? ", or let the spills be compressed." : ".")}},
      {"output codec",
       {"the codec of the output", "Choose a lower level or zstd with --output-codec."}},
      {"output file",
       {"writing the output", "A faster disk for the output would help, or compressing it."}},
      {"output pipe",
       {"the pipe that takes the output", "Speed up the program that reads from it."}}};
  return causes.contains(name) ? causes.at(name) : Cause{name};
}

// Empty if the stages explain neither the run's waiting nor most of its work.
Cause slowest_stage(const RunRecord& record) {
  const std::vector<StageStats>& stages = record.stats.stages;
  if (stages.empty()) return {};
  const StageStats& awaited = *std::max_element(stages.begin(), stages.end(), [](auto& a, auto& b) {
    return a.wait_seconds < b.wait_seconds;
  });
  const StageStats& busiest = *std::max_element(
      stages.begin(), stages.end(), [](auto& a, auto& b) { return a.cpu_seconds < b.cpu_seconds; });
  // A busy machine also makes threads wait, but then in every stage alike.
  if (awaited.wait_seconds > kLongWaitShare * record.seconds &&
      awaited.wait_seconds > busiest.cpu_seconds &&
      record.cpu_seconds < kBusyShare * record.threads * record.seconds) {
    Cause cause = cause_of_stage(awaited.name, record);
    cause.words += ": threads waited " + format_seconds(awaited.wait_seconds) +
                   " for it, in a run of " + format_seconds(record.seconds);
    return cause;
  }
  const double staged_seconds =
      std::accumulate(stages.begin(), stages.end(), 0.0,
                      [](double sum, const StageStats& stage) { return sum + stage.cpu_seconds; });
  const bool explains_work = busiest.cpu_seconds > record.cpu_seconds - staged_seconds;
  if (!explains_work || busiest.cpu_seconds + busiest.wait_seconds < record.seconds / 10) return {};
  Cause cause = cause_of_stage(busiest.name, record);
  cause.words +=
      ", with " + percent(busiest.cpu_seconds / record.cpu_seconds) + " of the processor time";
  return cause;
}

// For work that has no stage, such as a task's mapper. Empty if no phase is long.
Cause longest_phase(const RunRecord& record) {
  const std::map<std::string, Cause> causes = {
      {"collect", {"reading and sorting the input", "More cores would help."}},
      {"map",
       {"mapping and sorting the input",
        "The mapper has one thread, so make it faster or run more maps at once."}},
      {"merge", {"the extra passes of merging", "Raise -S or io.sort.factor."}},
      {"reorder",
       {"the second sort, into the order of the result", "More cores or a larger -S would help."}},
      {"output",
       {"the last merge and writing the output", "More cores or a faster disk would help."}},
      {"commit",
       {"putting the output in place",
        "Write to a new name, so that no old file has to be deleted, or do without --fsync."}},
      {"shuffle",
       {"fetching map outputs",
        "Compress them, add a combiner or raise mapreduce.reduce.shuffle.parallelcopies."}},
      {"reduce",
       {"the last merge and the reducer",
        "The reducer has one thread, so make it faster or use more reducers."}}};
  const std::vector<PhaseStats>& phases = record.stats.phases;
  const PhaseStats& longest = *std::max_element(
      phases.begin(), phases.end(), [](auto& a, auto& b) { return a.seconds < b.seconds; });
  if (longest.seconds < record.seconds / 5) return {};
  Cause cause = causes.contains(longest.name) ? causes.at(longest.name) : Cause{longest.name};
  cause.words += ", with " + percent(longest.seconds / record.seconds) + " of the time";
  return cause;
}

}  // namespace

std::string name_bottleneck(const RunRecord& record) {
  std::string emulation;
  for (const std::string& disk : record.emulated_disks)
    emulation +=
        (emulation.empty() ? " The temporary files were on emulated disks: " : "; ") + disk;
  if (!emulation.empty()) emulation += ".";
  if (!record.attempts.empty()) return bottleneck_of_job(record) + emulation;
  if (record.stats.phases.empty() || record.seconds < 0.02)
    return "The run was too short to have a bottleneck." + emulation;
  const Cause stage = slowest_stage(record);
  const Cause cause = stage.words.empty() ? longest_phase(record) : stage;
  return (cause.words.empty() ? "No stage or phase took much of the time"
                              : "The bottleneck is " + cause.words) +
         ". On average, " + fixed(record.cpu_seconds / record.seconds, 1) + " of " +
         counted(record.threads, "thread") + " worked." +
         (cause.remedy.empty() ? "" : " " + cause.remedy) + emulation;
}

}  // namespace spillway::tune
