#include "tools/task_options.h"

#include <unistd.h>

#include <cstdio>

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"
#include "libsort/base/quantities.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "tools/cli/text.h"
#include "tools/conf_options.h"

namespace spillway::cli {
namespace {

constexpr std::string_view kTypes = "text bytes int long vint vlong float double boolean null";
constexpr std::string_view kReducers =
    "builtin:identity builtin:first builtin:count builtin:sum builtin:min builtin:max "
    "builtin:aggregate";

constexpr Option kMapCode[] = {
    {.name = "mapper",
     .value = "X",
     .help = "The mapper. Without one, a line is cut at its first TAB into key and value.",
     .choices = "builtin:identity builtin:lines builtin:words builtin:inverse"},
    {.name = "input-format",
     .value = "FORMAT",
     .help = "text, keyvalue, fixed, sequencefile or plugin:NAME. By default it is found out.",
     .choices = "auto text keyvalue fixed sequencefile"},
    {.name = "reducers",
     .value = "R",
     .help =
         "The number of partitions; 1 by default. With 0, the mapper's records are the output."},
    {.name = "partitioner",
     .value = "NAME",
     .help = "hash (the default), keyfield, totalorder or plugin:NAME.",
     .choices = "hash keyfield totalorder"},
};

constexpr Option kReduceCode[] = {
    {.name = "reducer",
     .value = "X",
     .help = "The reducer. Without one, the records pass as they are.",
     .choices = kReducers},
    {.name = "group-comparator",
     .value = "NAME",
     .help = "Which neighbours form one group: keyfield or plugin:NAME.",
     .choices = "keyfield"},
};

constexpr Option kSharedCode[] = {
    {.name = "combiner",
     .value = "X",
     .help = "A reducer to run on records on their way to the disk.",
     .choices = kReducers},
    {.name = "comparator",
     .value = "NAME",
     .help = "The order of keys: keyfield, reverse or plugin:NAME. By default, their type's.",
     .choices = "keyfield reverse"},
    {.name = "key-type",
     .value = "TYPE",
     .help = "The type of the mapper's keys.",
     .choices = kTypes},
    {.name = "value-type", .value = "TYPE", .help = "The type of its values.", .choices = kTypes},
    {.name = "output-format",
     .value = "FORMAT",
     .help = "text (the default), fixed, sequencefile or plugin:NAME.",
     .choices = "text fixed sequencefile"},
    {.name = "plugin", .value = "FILE", .help = "The shared library that has the plugin: names."},
};

constexpr Option kResources[] = {
    {.letter = 'S',
     .name = "memory",
     .value = "SIZE",
     .help = "The memory of a task's whole process, such as 512M; 1G by default."},
    {.letter = 'T',
     .name = "temporary-directory",
     .value = "DIR",
     .help = "Where spills go. Several are used in turn."},
    {.name = "parallel", .value = "N", .help = "Sort and merge on N threads in a task."},
    {.name = "io", .value = "BACKEND", .help = "uring or sync.", .choices = "uring sync"},
    kEmulateDiskOption,
    kStatsOption,
    kTraceOption,
    kReportOption,
};

constexpr std::pair<std::string_view, std::string_view> kKeysOfOptions[] = {
    {"mapper", "mapreduce.job.map.class"},
    {"input-format", "mapreduce.job.inputformat.class"},
    {"reducers", "mapreduce.job.reduces"},
    {"partitioner", "mapreduce.job.partitioner.class"},
    {"reducer", "mapreduce.job.reduce.class"},
    {"group-comparator", "mapreduce.job.output.group.comparator.class"},
    {"combiner", "mapreduce.job.combine.class"},
    {"comparator", "mapreduce.job.output.key.comparator.class"},
    {"key-type", "mapreduce.map.output.key.class"},
    {"value-type", "mapreduce.map.output.value.class"},
    {"output-format", "mapreduce.job.outputformat.class"},
    {"plugin", "mapreduce.job.jar"},
    {"parallel", "spillway.task.threads"},
    {"io", "spillway.io"},
    {"maps", "mapreduce.job.maps"},
    {"total-order", "spillway.job.total.order"},
    {"executor", "spillway.job.executor"},
    {"nodes", "spillway.slurm.nodes"},
    {"map-debug", "mapreduce.map.debug.script"},
    {"reduce-debug", "mapreduce.reduce.debug.script"},
};

void set_memory(mapreduce::JobConf& conf, const Argument& argument) {
  const std::uint64_t bytes = parse_size("-S", *argument.value);
  if (bytes < kMiB) {
    throw UsageError("-S " + in_quotes(*argument.value) +
                     " is under 1 MiB; add a unit, as in 512M");
  }
  for (const char* const key : {"mapreduce.map.memory.mb", "mapreduce.reduce.memory.mb"}) {
    set_from_option(conf, key, std::to_string(bytes / kMiB), *argument.option);
  }
}

bool take_shorthand(const Argument& argument, mapreduce::JobConf& conf) {
  for (const auto& [name, key] : kKeysOfOptions) {
    if (!argument.is(name)) continue;
    set_from_option(conf, key, argument.value.value_or("true"), *argument.option);
    return true;
  }
  if (argument.is('S')) set_memory(conf, argument);
  return argument.is('S');
}

}  // namespace

std::span<const Option> map_code_options() { return kMapCode; }
std::span<const Option> reduce_code_options() { return kReduceCode; }
std::span<const Option> shared_code_options() { return kSharedCode; }
std::span<const Option> task_resource_options() { return kResources; }

const std::string_view kUserCodeNotes =
    "X is builtin:NAME, plugin:NAME, or a shell command that reads and writes lines of key, TAB "
    "and value, as under Hadoop Streaming.\n\n"
    "The built-in mappers are identity; lines, whose keys are whole lines; words, which emits each "
    "word with the int 1; and inverse. The built-in reducers are identity, first, count, sum, min, "
    "max and Streaming's aggregate.\n\n"
    "TYPE is text, bytes, int, long, vint, vlong, float, double, boolean, null or a Hadoop class. "
    "Built-in code and plug-ins declare theirs, and otherwise it is text.";

TaskArguments take_task_arguments(const std::vector<Argument>& arguments,
                                  const Invocation& invocation) {
  TaskArguments taken;
  taken.conf.load_site_files();
  taken.run_paths.others = files_named_by(arguments);
  std::string directories;
  std::string disks;
  for (const Argument& argument : arguments) {
    if (taken.run_paths.take(argument)) {
      if (!argument.is("stats"))
        set_from_option(taken.conf, "spillway.timeline", "true", *argument.option);
    } else if (argument.is('T')) {
      if (access(argument.value->c_str(), F_OK) != 0) {
        throw path_failure("cannot use the temporary directory", *argument.value, errno);
      }
      mapreduce::add_path(directories, *argument.value);
      set_from_option(taken.conf, "mapreduce.cluster.local.dir", directories, *argument.option);
    } else if (argument.is("emulate-disk")) {
      disks.append(disks.empty() ? "" : ";").append(*argument.value);
      set_from_option(taken.conf, "spillway.emulate.disk", disks, *argument.option);
    } else if (!take_conf_option(argument, taken.conf) && !take_shorthand(argument, taken.conf)) {
      taken.others.push_back(argument);
    }
  }
  report_warnings(invocation, taken.conf);
  return taken;
}

std::optional<std::string> TaskArguments::value(std::string_view name) const {
  std::optional<std::string> found;
  for (const Argument& argument : others) {
    if (!argument.is(name)) continue;
    if (found) throw UsageError(concat({"--", name, " is given twice"}));
    found = argument.value.value_or("");
  }
  return found;
}

std::string TaskArguments::required(std::string_view name) const {
  if (std::optional<std::string> found = value(name)) return *found;
  throw UsageError(concat({"missing --", name}));
}

std::vector<std::string> TaskArguments::operands() const {
  std::vector<std::string> words;
  for (const Argument& argument : others) {
    if (argument.option == nullptr) words.push_back(*argument.value);
  }
  return words;
}

mapreduce::TaskOptions logging_to_standard_error() {
  return {.log = [](std::string_view line) {
    const std::string text = concat({line, "\n"});
    std::fwrite(text.data(), 1, text.size(), stderr);
  }};
}

}  // namespace spillway::cli
