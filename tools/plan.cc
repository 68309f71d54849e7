// spillway plan: predicts the spills and merges of a sort, a map task or a job.
#include "libsort/base/quantities.h"
#include "libsort/base/settings_table.h"
#include "libsort/tune/advice.h"
#include "libsort/tune/wording.h"
#include "tools/cli/console.h"
#include "tools/cli/text.h"
#include "tools/commands.h"
#include "tools/stats/stats_json.h"
#include "tools/tune/workload_options.h"

namespace spillway::cli {
namespace {

using std::to_string;
using tune::counted;

constexpr Option kPlanOptions[] = {
    {.name = "records",
     .value = "N",
     .help = "In place of a file: N records, of --record-size each or of --bytes in all."},
    {.name = "bytes",
     .value = "SIZE",
     .help = "Their total size; for a task they are the mapper's records. With a file: predict for "
             "SIZE of records like those in it."},
    {.name = "json", .help = "Print the prediction in the shape of --stats."},
};

tune::Profile profile_of(const WorkloadArguments& arguments, const tune::Workload& workload) {
  const std::optional<std::string> records = arguments.value("records");
  const std::optional<std::string> bytes = arguments.value("bytes");
  if (!arguments.inputs.empty() && !records) {
    if (!bytes) return tune::measure_profile(workload);
    tune::Profile scaled = tune::measure_profile(workload, parse_size("--bytes", *bytes));
    if (scaled.input_records < 1)
      throw UsageError("--bytes needs a file with records, and a size that holds one");
    return scaled;
  }
  const std::uint64_t each = workload.sort.records.record_bytes;
  if (!arguments.inputs.empty() || !records || (!bytes && each == 0)) {
    throw UsageError("give either files, or --records and --bytes");
  }
  const std::uint64_t count = parse_count("--records", *records);
  const std::uint64_t total = bytes ? parse_size("--bytes", *bytes) : count * each;
  if (count == 0 || count > total || total / count > kMaxRecordBytes ||
      (!bytes && count > UINT64_MAX / each)) {
    throw UsageError("there must be records, and each must have from 1 byte to 2 GiB");
  }
  return tune::assume_profile(workload, count, total);
}

std::string describe_spills(const Stats& stats) {
  if (stats.spills.empty()) return "none";
  std::map<SpillTrigger, std::size_t> by_trigger;
  for (const SpillStats& spill : stats.spills) ++by_trigger[spill.trigger];
  std::string text = concat({to_string(stats.spills.size()), ", the first of ",
                             counted(stats.spills[0].records, "record"), " and ",
                             format_bytes(stats.spills[0].bytes), "; triggers:"});
  for (const auto& [trigger, count] : by_trigger) {
    text += concat(
        {" ", to_string(count), " ", kTriggerNames.at(static_cast<std::size_t>(trigger)), ","});
  }
  text.pop_back();
  return text;
}

// A merge, and under it those that feed it. Merges that read alike share their lines.
std::string draw_tree(const tune::Forecast& forecast, const MergeStats& merge,
                      const std::string& indent) {
  const Stats& stats = forecast.first;
  const std::size_t leaves = stats.spills.size() + forecast.files;
  std::map<std::string, std::size_t> children;
  std::size_t spills = 0;
  for (const std::size_t run : merge.runs) {
    ++(run < leaves ? spills
                    : children[draw_tree(forecast, stats.merges[run - leaves], indent + "  ")]);
  }
  std::string inputs =
      spills > 0 ? ", " + counted(spills, forecast.files > 0 ? "file" : "spill") : "";
  if (spills < merge.runs.size()) inputs += ", " + counted(merge.runs.size() - spills, "merge");
  if (merge.inputs > merge.runs.size()) inputs += ", the buffer";
  std::string text = concat({format_bytes(merge.bytes), " from", inputs.substr(1), "\n"});
  for (const auto& [lines, times] : children) {
    text += concat({indent, "  ", times > 1 ? to_string(times) + " x " : "", lines});
  }
  return text;
}

std::string describe(const tune::Profile& profile, const tune::Forecast& forecast) {
  const std::string indent(12, ' ');
  const Stats& first = forecast.first;
  const Settings& settings = first.settings;
  std::string text;
  const auto line = [&](std::string_view label, std::initializer_list<std::string_view> pieces) {
    text += concat({label, indent.substr(label.size()), concat(pieces), "\n"});
  };
  line("Input",
       {format_bytes(profile.input_bytes), " in ",
        counted(tune::whole(profile.input_records), "record"),
        profile.sampled_bytes == 0 ? "" : ", judged from " + format_bytes(profile.sampled_bytes)});
  if (forecast.shuffle)
    line("Tasks", {counted(forecast.maps, "map"), " and ", counted(forecast.reduces, "reduce"),
                   ". The first map:"});
  if (forecast.files == 0) {
    line("Buffer", {format_bytes(settings.buffer_bytes.value_or(0)), ", which spills at ",
                    tune::percent(settings.spill_percent.value_or(1)), "; a record takes ",
                    tune::fixed(profile.held_bytes + profile.words * sizeof(Word), 1),
                    profile.is_packed() ? " bytes, packed" : " bytes and 16 of metadata"});
    line("Spills", {describe_spills(first)});
  }
  line("Merges", {first.merges.empty() ? "none"
                                       : to_string(first.merges.size()) + ", in " +
                                             counted(forecast.passes, "pass")});
  if (!first.merges.empty()) text += indent + draw_tree(forecast, first.merges.back(), indent);
  if (const auto& shuffle = forecast.shuffle) {
    line("Each reduce", {"has ", format_bytes(shuffle->memory_limit_bytes), " for map outputs; ",
                         to_string(shuffle->outputs_to_memory), " go there, and ",
                         to_string(shuffle->outputs_to_disk), " to disk"});
    std::map<std::string, std::pair<std::size_t, std::uint64_t>> by_trigger;
    for (const auto& merge : shuffle->merges) {
      auto& [count, bytes] = by_trigger[merge.trigger];
      ++count;
      bytes += merge.bytes;
    }
    for (const auto& [trigger, sum] : by_trigger)
      line("", {trigger, ": ", counted(sum.first, "merge"), " of ", format_bytes(sum.second),
                " in all"});
  }
  const auto& counters = forecast.stats.counters;
  line("Local files", {format_bytes(counters.at("FILE_BYTES_WRITTEN")), " written, ",
                       format_bytes(counters.at("FILE_BYTES_READ")), " read"});
  line("Temporary",
       {format_bytes(forecast.stats.peak_temp_bytes), " at the peak",
        forecast.shuffle ? " of one task, beside the map outputs' " +
                               format_bytes(counters.at("MAP_OUTPUT_MATERIALIZED_BYTES"))
                         : ""});
  return text;
}

int run_plan(const Command& command, const Invocation& invocation) {
  const WorkloadArguments arguments = parse_workload_arguments(command, invocation);
  const tune::Workload workload = arguments.workload(invocation);
  const tune::Profile profile = profile_of(arguments, workload);
  const tune::Forecast forecast = tune::forecast(workload, profile);
  const std::vector<std::string> advice = tune::advise(workload, profile, forecast);
  if (arguments.value("json")) {
    print(forecast_json(forecast.stats, forecast.shuffle, advice));
    return kExitSuccess;
  }
  std::string text = describe(profile, forecast);
  if (workload.kind == tune::Kind::sort && sorts_twice(workload.sort.records)) {
    text += "Then        the result is sorted once more, which is not counted above\n";
  }
  text += "\n";
  for (const std::string& sentence : advice) text += sentence + "\n";
  print(text);
  return kExitSuccess;
}

}  // namespace

Command plan_command() {
  return {
      .name = "plan",
      .summary = "Predict the spills and merges of a sort, a map task or a job",
      .operands = "[FILE]...",
      .examples = {{"See what a sort would do in 256 MiB", "spillway plan -S 256M -k2,2n big.txt"},
                   {"Scale a sample up to the real size",
                    "spillway plan -S 8G --bytes 1TB sample.txt"},
                   {"Try Hadoop 1's record percent on a word count",
                    "spillway plan --mapper builtin:words -D io.sort.record.percent=0.05 book.txt"},
                   {"Size a job that has no input yet",
                    "spillway plan --as job --records 10000000000 --bytes 1TB --reducers 500"}},
      .groups = workload_option_groups(kPlanOptions),
      .notes =
          concat({"It puts a sample of 16 MiB through the keys, the mapper and the combiner.\n\n",
                  kWorkloadNotes}),
      .run = run_plan,
  };
}

}  // namespace spillway::cli
