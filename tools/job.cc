// spillway job: runs a whole job, on this machine or under Slurm.
#include <spillway/job.h>

#include "libsort/base/errors.h"
#include "libsort/base/meter.h"
#include "libsort/mapreduce/job/input_files.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/conf/task_environment.h"
#include "tools/cli/arguments.h"
#include "tools/cli/text.h"
#include "tools/commands.h"
#include "tools/conf_options.h"
#include "tools/interruptions.h"
#include "tools/job/job_report.h"
#include "tools/job/streaming_words.h"
#include "tools/task_options.h"

namespace spillway::cli {
namespace {

constexpr Option kJob[] = {
    {.name = "input",
     .value = "PATH",
     .help = "A file, a directory or a pattern. More may follow it."},
    {.name = "output", .value = "DIR", .help = "The output directory, which must not exist."},
    {.name = "total-order",
     .help = "Sample the keys, so that the parts are balanced and concatenate in order."},
    {.name = "maps", .value = "N", .help = "Cut the input into at least about N splits."},
    {.name = "executor",
     .value = "NAME",
     .help = "local (the default) or slurm.",
     .choices = "local slurm"},
    {.name = "nodes", .value = "N", .help = "Outside an allocation, ask Slurm for N nodes."},
    {.letter = 'q', .name = "quiet", .help = "Show neither progress nor counters."},
};

constexpr Option kTasks[] = {
    {.name = "file",
     .value = "FILE",
     .help =
         "Copy it to each node, and link it in every task's directory. FILE#NAME names the link."},
    {.name = "archive", .value = "FILE", .help = "The same for a tar, zip or jar file, unpacked."},
    {.name = "env", .value = "NAME=VALUE", .help = "Add a variable to the tasks' environment."},
    {.name = "map-debug",
     .value = "COMMAND",
     .help = "Run it on the logs of a failed map attempt."},
    {.name = "reduce-debug", .value = "COMMAND", .help = "The same for a reduce."},
};

constexpr std::pair<std::string_view, std::string_view> kKeysOfLists[] = {
    {"input", "mapreduce.input.fileinputformat.inputdir"},
    {"file", "mapreduce.job.cache.files"},
    {"archive", "mapreduce.job.cache.archives"},
};

void take_job_options(TaskArguments& arguments) {
  mapreduce::JobConf& conf = arguments.conf;
  std::map<std::string_view, std::string> lists;
  for (const Argument& argument : arguments.others) {
    const Option& option = argument.option ? *argument.option : kJob[0];
    for (const auto& [name, key] : kKeysOfLists) {
      if (option.name != name) continue;
      // Inputs replace those that a file names, and cached files add to them.
      std::string& list =
          lists.try_emplace(name, name == "input" ? "" : conf.get(key).value_or("")).first->second;
      mapreduce::add_path(list, *argument.value);
      set_from_option(conf, key, list, option);
    }
    if (argument.is("output")) {
      set_from_option(conf, "mapreduce.output.fileoutputformat.outputdir",
                      arguments.required("output"), option);
    } else if (argument.is("env")) {
      if (argument.value->find('=') == std::string::npos) {
        throw UsageError("a variable is NAME=VALUE, not " + in_quotes(*argument.value));
      }
      const auto [name, value] = parse_definition(*argument.value);
      set_from_option(conf, concat({mapreduce::kCommandVariablePrefix, name}), value, option);
    }
  }
}

TaskArguments parse_job_arguments(const Command& command, const Invocation& invocation) {
  std::vector<std::string> words = translate_streaming_words(command, invocation.words);
  std::vector<char*> pointers;
  pointers.reserve(words.size());
  for (std::string& word : words) pointers.push_back(word.data());
  TaskArguments arguments = take_task_arguments(
      parse_arguments(command, {.program = invocation.program, .words = pointers}), invocation);
  const std::size_t reported = arguments.conf.warnings().size();
  take_job_options(arguments);
  report_warnings(invocation, arguments.conf, reported);
  return arguments;
}

// Listing them takes time, and only a side file needs the list.
std::vector<std::string> inputs_of_job(const TaskArguments& arguments) {
  std::vector<std::string> paths;
  if (!arguments.run_paths.any()) return paths;
  for (const mapreduce::Split& file : mapreduce::list_input_files(arguments.conf).files)
    paths.push_back(file.path);
  return paths;
}

int run_job(const Command& command, const Invocation& invocation) {
  const Stopwatch watch;
  const TaskArguments arguments = parse_job_arguments(command, invocation);
  RunFiles run_files(arguments.run_paths, invocation, inputs_of_job(arguments),
                     [&](const std::string& path) {
                       const std::optional<std::string> output = arguments.value("output");
                       return output && is_one_of(path, {&*output, 1});
                     });
  JobReport report(invocation.program, arguments.value("quiet").has_value());
  const mapreduce::JobResult result = mapreduce::run_job(
      arguments.conf, {.progress = [&](const mapreduce::JobProgress& now) { report.progress(now); },
                       .warn = [&](std::string_view text) { report.warn(text); },
                       .cancel = &catch_interruptions()});
  report.finish(result, watch.seconds());
  run_files.write(result, watch.seconds());
  if (result.outcome == mapreduce::Outcome::killed) pass_on_interruption();
  return result.outcome == mapreduce::Outcome::succeeded ? kExitSuccess : kExitCheckFailed;
}

}  // namespace

Command job_command() {
  return {
      .name = "job",
      .summary = "Run a whole map and reduce job, on this machine or under Slurm",
      .operands = "--input PATH... --output DIR",
      .examples =
          {{"Count words",
            "spillway job --input books --output counts --mapper builtin:words "
            "--combiner builtin:sum --reducer builtin:sum"},
           {"Sort lines into 64 parts on a cluster",
            "spillway job --input 'logs/*.bz2' --output sorted --mapper builtin:lines "
            "--total-order --reducers 64 --executor slurm"},
           {"Run a Hadoop Streaming command line",
            "spillway job -files map.py -input in -output out -mapper map.py -reducer 'uniq -c'"}},
      .groups = {{"Job", kJob},
                 {"Mapping", map_code_options()},
                 {"Reducing", reduce_code_options()},
                 {"Records", shared_code_options()},
                 {"Tasks", kTasks},
                 {"Resources", task_resource_options()},
                 {"Configuration", conf_options()}},
      .notes =
          concat({kUserCodeNotes,
                  "\n\nHadoop Streaming's options work as they are: -input, -output, -mapper, "
                  "-combiner, -reducer, -numReduceTasks, -partitioner, -inputformat, "
                  "-outputformat, -files, -archives, -cmdenv, -mapdebug, -reducedebug, "
                  "-lazyOutput, -conf and their older spellings. -mapper and its like split "
                  "their command into words, and use no shell.\n\n"
                  "The exit status is 0 on success, 1 if the job failed, and 2 if it could not "
                  "run."}),
      .run = run_job,
  };
}

}  // namespace spillway::cli
