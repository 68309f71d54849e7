// spillway plan: predicts the spills, merges and seconds of a sort, a map task or a job.
#include "libsort/base/quantities.h"
#include "libsort/base/settings_table.h"
#include "libsort/io/child_process.h"
#include "libsort/records/record_reader.h"
#include "libsort/tune/advice.h"
#include "libsort/tune/wording.h"
#include "tools/cli/console.h"
#include "tools/cli/text.h"
#include "tools/commands.h"
#include "tools/program.h"
#include "tools/stats/run_files.h"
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
    {.name = "machine",
     .value = "FILE",
     .help = "Predict for the machine in FILE, as `spillway probe --save` writes it."},
    {.name = "json", .help = "Print the prediction in the shape of --stats."},
};

void take_size(const WorkloadArguments& arguments, tune::PredictionRequest& request) {
  const tune::Workload& workload = request.workload;
  const std::optional<std::string> records = arguments.value("records");
  const std::optional<std::string> bytes = arguments.value("bytes");
  if (bytes) request.bytes = parse_size("--bytes", *bytes);
  if (!arguments.inputs.empty() && !records) return;
  const std::uint64_t each = workload.sort.records.record_bytes;
  if (!arguments.inputs.empty() || !records || (!bytes && each == 0)) {
    throw UsageError("give either files, or --records and --bytes");
  }
  const std::uint64_t count = parse_count("--records", *records);
  const std::uint64_t total = request.bytes.value_or(count * each);
  if (count == 0 || count > total || total / count > kMaxRecordBytes ||
      (!bytes && count > UINT64_MAX / each)) {
    throw UsageError("there must be records, and each must have from 1 byte to 2 GiB");
  }
  request.records = count;
  request.bytes = total;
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

std::string describe_machine(const tune::Prediction& prediction) {
  const tune::Resources& resources = prediction.resources;
  const Settings& settings = prediction.forecast.first.settings;
  return concat({resources.nodes > 1 ? to_string(resources.nodes) + " nodes, each with " : "",
                 counted(resources.cores, "core"), " and ", format_bytes(resources.memory_bytes),
                 "; ", prediction.workload.kind == tune::Kind::sort ? "the sort" : "a map", " has ",
                 counted(settings.threads.value_or(1), "thread"), " and ",
                 format_bytes(prediction.workload.is_parquet
                                  ? prediction.workload.sort.settings.memory_bytes.value_or(
                                        settings.memory_bytes.value_or(0))
                                  : settings.memory_bytes.value_or(0))});
}

// Disks that are alike share a line.
std::vector<std::string> describe_disks(const tune::Prediction& prediction) {
  if (prediction.resources.temp_disks.empty())
    return {"none is waited for, since the files fit in the page cache"};
  std::map<std::string, std::size_t> counts;
  for (const DiskModel& disk : prediction.resources.temp_disks) ++counts[tune::describe(disk)];
  std::vector<std::string> lines;
  lines.reserve(counts.size());
  for (const auto& [words, count] : counts) {
    lines.push_back(
        concat({count > 1 ? to_string(count) + " x " : "", words,
                prediction.forecast.first.settings.emulated_disks.empty() ? "" : ", emulated"}));
  }
  return lines;
}

std::string describe(const tune::Prediction& prediction) {
  const tune::Profile& profile = prediction.profile;
  const tune::Forecast& forecast = prediction.forecast;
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
  line("Machine", {describe_machine(prediction)});
  const std::vector<std::string> disks = describe_disks(prediction);
  for (const std::string& disk : disks) line(&disk == disks.data() ? "Disks" : "", {disk});
  if (forecast.shuffle)
    line("Tasks", {counted(forecast.maps, "map"), " and ", counted(forecast.reduces, "reduce"),
                   ". The first map:"});
  if (forecast.files == 0) {
    line("Buffer", {format_bytes(settings.buffer_bytes.value_or(0)), ", which spills at ",
                    tune::percent(settings.spill_percent.value_or(1)), "; a record takes ",
                    tune::fixed(profile.held_bytes + profile.words * sizeof(Word), 1),
                    profile.is_packed() ? " bytes, packed" : " bytes and 16 of metadata"});
    line("Spills", {describe_spills(first), first.spills.empty() || prediction.spill_codec == "none"
                                                ? ""
                                                : "; compressed with " + prediction.spill_codec});
  }
  line("Merges", {first.merges.empty() ? "none"
                                       : to_string(first.merges.size()) + ", in " +
                                             counted(forecast.passes, "pass")});
  if (!first.merges.empty()) text += indent + draw_tree(forecast, first.merges.back(), indent);
  if (const auto& second = forecast.second) {
    line("Then", {"a second sort orders the result, with ", counted(second->spills.size(), "spill"),
                  " and ", counted(second->merges.size(), "merge")});
  }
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
  line("Time", {tune::format_seconds(tune::total_seconds(prediction.phases))});
  for (const tune::PhaseTime& phase : prediction.phases) {
    if (phase.limit != tune::Limit::start)
      line("  " + phase.name,
           {tune::format_seconds(phase.seconds), ", limited by ", tune::describe(phase.limit)});
  }
  return text;
}

int run_plan(const Command& command, const Invocation& invocation) {
  const WorkloadArguments arguments = parse_workload_arguments(command, invocation);
  tune::PredictionRequest request{
      .workload = arguments.workload(invocation),
      .parquet = {.program = own_program().replace_filename("spillway-parquet"),
                  .words = arguments.words}};
  take_size(arguments, request);
  if (const std::optional<std::string> path = arguments.value("machine"))
    request.machine = tune::read_machine_file(*path);
  if (request.workload.is_parquet && !std::filesystem::exists(request.parquet.program))
    throw without_part(
        {MissingPart::Part::parquet, input_name(arguments.inputs[0]) + " is a Parquet file"});
  const tune::Prediction prediction = tune::predict(request);
  const std::vector<std::string> advice = tune::advise(prediction);
  if (arguments.value("json")) {
    print(forecast_json(subject_of(invocation, arguments.inputs), prediction, advice));
    return kExitSuccess;
  }
  std::string text = describe(prediction) + "\n";
  for (const std::string& sentence : prediction.assumptions) text += sentence + "\n";
  for (const std::string& sentence : advice) text += sentence + "\n";
  print(text);
  return kExitSuccess;
}

}  // namespace

Command plan_command() {
  return {
      .name = "plan",
      .summary = "Predict the spills, merges and seconds of a sort, a map task or a job",
      .operands = "[FILE]...",
      .examples = {{"See what a sort would do in 256 MiB", "spillway plan -S 256M -k2,2n big.txt"},
                   {"Scale a sample up to the real size",
                    "spillway plan -S 8G --bytes 1TB sample.txt"},
                   {"Predict the time on another machine",
                    "spillway plan --machine server.json -S 256G --bytes 10TB sample.txt"},
                   {"Try Hadoop 1's record percent on a word count",
                    "spillway plan --mapper builtin:words -D io.sort.record.percent=0.05 book.txt"},
                   {"Size a job that has no input yet",
                    "spillway plan --as job --records 10000000000 --bytes 1TB --reducers 500"}},
      .groups = workload_option_groups(kPlanOptions),
      .notes = concat(
          {"It times a sample through the keys, the mapper and the combiner.\n\n", kWorkloadNotes}),
      .run = run_plan,
  };
}

}  // namespace spillway::cli
