#include "tools/tune/workload_options.h"

#include "libsort/base/errors.h"
#include "libsort/query/compile.h"
#include "tools/cli/arguments.h"
#include "tools/cli/text.h"
#include "tools/commands.h"
#include "tools/sort/arguments.h"
#include "tools/stats/stats_file.h"
#include "tools/task_options.h"

namespace spillway::cli {
namespace {

using tune::Kind;

constexpr Option kKind[] = {
    {.name = "as",
     .value = "COMMAND",
     .help = "sort, join, diff, map or job. By default, the first of them that takes the other "
             "options.",
     .choices = "sort join diff map job"},
    {.name = "total-order", .help = "As for a job."},
    {.name = "maps", .value = "N", .help = "As for a job."},
};

// They say where one run's results go, or are no sort.
constexpr std::string_view kLeftOut[] = {"executor", "nodes",    "output", "stats",      "trace",
                                         "report",   "progress", "check",  "files0-from"};

std::string spelling(const Option& option) {
  return option.name.empty() ? std::string{'-', option.letter} : concat({"--", option.name});
}

bool takes(const Command& command, const Option& option) {
  const std::vector<const Option*> options = all_options(command);
  return std::any_of(options.begin(), options.end(),
                     [&](const Option* it) { return spelling(*it) == spelling(option); });
}

Command command_of(Kind kind, bool joins) {
  return joins                ? join_command()
         : kind == Kind::sort ? sort_command()
         : kind == Kind::map  ? map_command()
                              : job_command();
}

std::pair<Kind, bool> choose_kind(const std::optional<std::string>& asked,
                                  const std::vector<Argument>& arguments) {
  std::string refusal =
      "--as takes sort, join, diff, map or job, not " + in_quotes(asked.value_or(""));
  for (const auto& [kind, joins] :
       {std::pair(Kind::sort, false), {Kind::sort, true}, {Kind::map, false}, {Kind::job, false}}) {
    const Command command = command_of(kind, joins);
    if (asked && (asked == "diff" ? "join" : *asked) != command.name) continue;
    const auto foreign = std::find_if(arguments.begin(), arguments.end(), [&](const Argument& it) {
      return !takes(command, *it.option);
    });
    if (foreign == arguments.end()) return {kind, joins};
    refusal = concat({spelling(*foreign->option), " is no option of ", command.name,
                      asked ? "" : ", and others are none of sort"});
  }
  throw UsageError(refusal);
}

}  // namespace

const std::string_view kWorkloadNotes =
    "The work is a sort, unless --as or an option such as --on, --mapper or --reducer makes it a "
    "join, a map task or a job. It takes that command's options and -D keys. For a task, -S is the "
    "task's memory.";

std::vector<OptionGroup> workload_option_groups(std::span<const Option> own) {
  static const std::vector<std::pair<std::string_view, std::vector<Option>>> kSortGroups = [] {
    std::vector<std::pair<std::string_view, std::vector<Option>>> groups;
    for (const OptionGroup& group : sort_option_groups()) {
      std::vector<Option>& kept = groups.emplace_back(group.title, std::vector<Option>()).second;
      std::copy_if(group.options.begin(), group.options.end(), std::back_inserter(kept),
                   [](const Option& it) {
                     return it.letter != 'C' &&
                            std::count(std::begin(kLeftOut), std::end(kLeftOut), it.name) == 0;
                   });
    }
    return groups;
  }();
  std::vector<OptionGroup> groups = {{"Options", own}, {"The work", kKind}};
  for (const auto& [title, options] : kSortGroups) groups.push_back({title, options});
  groups.insert(groups.end(), {join_option_groups().front(),
                               {"Mapping", map_code_options()},
                               {"Reducing", reduce_code_options()},
                               {"Records of tasks", shared_code_options()}});
  return groups;
}

WorkloadArguments parse_workload_arguments(const Command& command, const Invocation& invocation) {
  const std::span<const Option> own = command.groups[0].options;
  WorkloadArguments taken;
  std::vector<Argument> passed;
  for (const Argument& argument : parse_arguments(command, invocation)) {
    const auto is_it = [&](const Option& option) { return argument.is(option.name); };
    if (argument.option == nullptr) {
      taken.inputs.push_back(*argument.value);
    } else if (argument.is("as") || std::any_of(own.begin(), own.end(), is_it)) {
      taken.own.push_back(argument);
    } else if (argument.is("shards") || argument.is("shard-size")) {
      if (command.name == "plan") continue;  // They change no spill and no merge.
      throw UsageError(
          "shards are the files of one run's result, which this does not keep; leave out " +
          spelling(*argument.option));
    } else if (argument.is('S')) {
      taken.memory = argument.value;
    } else {
      passed.push_back(argument);
    }
  }
  taken.other_files = files_named_by(passed);
  std::tie(taken.kind, taken.joins) = choose_kind(taken.value("as"), passed);
  for (const Argument& argument : passed) {
    const std::string& word = taken.words.emplace_back(spelling(*argument.option));
    if (!argument.value) continue;
    if (word.starts_with("--")) {
      taken.words.back() += "=" + *argument.value;
    } else {
      taken.words.push_back(*argument.value);
    }
  }
  return taken;
}

tune::Workload WorkloadArguments::workload(const Invocation& invocation) const {
  if (kind == Kind::map && inputs.size() > 1)
    throw UsageError("a map task has one input; add --as job");
  std::vector<std::string> all = words;
  if (memory) all.insert(all.end(), {"-S", *memory});
  std::vector<char*> pointers;
  pointers.reserve(all.size());
  for (std::string& word : all) pointers.push_back(word.data());
  const Invocation inner{
      .program = invocation.program, .words = pointers, .parts = invocation.parts};

  tune::Workload workload{kind, inputs};
  const Command command = value("as") == "diff" ? diff_command() : command_of(kind, joins);
  if (kind == Kind::sort) {
    FileSortOptions options = parse_sort_arguments(command, inner).options;
    if (!inputs.empty()) options.inputs = inputs;
    if (joins && inputs.empty()) throw UsageError("a join needs its two files");
    // A forecast is of the sorting, and not of how the result is dealt out or converted.
    if (!options.partition_by.empty()) options.output = "partitions/";
    JobFormats job = settle_formats(options);
    if (job.converts_to == TableFormat::parquet && !job.reads(TableFormat::parquet))
      job.converts_to = TableFormat::csv;
    options.row_group_size.reset();
    workload.is_parquet = job.reads(TableFormat::parquet);
    workload.sort = compile_request(options, job, !workload.is_parquet);
    return workload;
  }
  workload.conf = take_task_arguments(parse_arguments(command, inner), inner).conf;
  for (const std::string& input : inputs) workload.conf.add_input_path(input);
  workload.conf.check();
  return workload;
}

std::optional<std::string> WorkloadArguments::value(std::string_view name) const {
  std::optional<std::string> found;
  for (const Argument& argument : own) {
    if (argument.is(name)) found = argument.value.value_or("");
  }
  return found;
}

std::string format_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  const auto is_spread = [&](const auto& row, std::size_t i) {
    return row.size() < widths.size() && i + 1 == row.size();
  };
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size() && !is_spread(row, i); ++i)
      widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(is_spread(row, i) ? 0 : widths[i] - row[i].size(), ' ');
      text += i == 0 ? row[i] + padding : concat({"  ", padding, row[i]});
    }
    text += '\n';
  }
  return text;
}

}  // namespace spillway::cli
