// spillway tune: measures settings against each other on the user's own work.
#include <unistd.h>

#include "libsort/base/errors.h"
#include "libsort/base/quantities.h"
#include "libsort/base/text.h"
#include "libsort/io/child_process.h"
#include "libsort/io/temp_directories.h"
#include "libsort/mapreduce/job/input_files.h"
#include "libsort/mapreduce/task/task_resources.h"
#include "libsort/mapreduce/task/user_code.h"
#include "libsort/tune/experiment.h"
#include "libsort/tune/report/sweep_page.h"
#include "libsort/tune/report/trace.h"
#include "libsort/tune/runner.h"
#include "libsort/tune/wording.h"
#include "tools/cli/console.h"
#include "tools/cli/text.h"
#include "tools/commands.h"
#include "tools/interruptions.h"
#include "tools/stats/run_files.h"
#include "tools/tune/workload_options.h"

namespace spillway::cli {
namespace {

constexpr Option kTuneOptions[] = {
    {.name = "sweep",
     .value = "KEY=V1,V2,...",
     .help = "Try these values. Several sweeps give every combination."},
    {.name = "repeats",
     .value = "N",
     .help = "Run each point of a sweep N times; 5 by default, and the least that can show a "
             "winner. A search keeps only as many finalists as it has time to run N times."},
    {.name = "cache",
     .value = "STATE",
     .help = "warm (the default) reads the inputs before each run, and cold evicts them.",
     .choices = "warm cold"},
    {.name = "time",
     .value = "SECONDS",
     .help = "Without a sweep: search for this long; 120 by default."},
    {.name = "max-memory",
     .value = "SIZE",
     .help = "Without a sweep: the memory of the sort, or of all tasks together."},
    {.name = "kind",
     .value = "KIND",
     .help = "In place of a file: generate one, as `spillway gen` does."},
    {.name = "bytes", .value = "SIZE", .help = "Its size; 200MB by default."},
    {.name = "json", .help = "Print the results as JSON, in place of the table."},
    {.name = "save",
     .value = "FILE",
     .help = "Write the results to a .json or .csv file, or the best settings to a .xml file. It "
             "may be repeated."},
    kReportOption,
    {.name = "trace",
     .value = "FILE",
     .help = "Write the trace events of one run with the best settings to FILE."},
};

std::vector<tune::Sweep> parse_sweeps(const WorkloadArguments& arguments) {
  std::vector<tune::Sweep> sweeps;
  for (const Argument& argument : arguments.own) {
    if (!argument.is("sweep")) continue;
    const std::string_view text = *argument.value;
    const std::size_t equals = std::min(text.find('='), text.size());
    tune::Sweep sweep{tune::full_name(arguments.kind, text.substr(0, equals))};
    for (const std::string_view value :
         split(text.substr(std::min(equals + 1, text.size())), std::string_view(","))) {
      const std::string trimmed(spillway::trim(value));
      const bool has_unit =
          sweep.name == tune::kMemory && !trimmed.empty() && !is_digit(trimmed.back());
      std::string kept = has_unit ? std::to_string(parse_size("memory", trimmed) / kMiB) : trimmed;
      if (std::count(sweep.values.begin(), sweep.values.end(), kept) == 0)
        sweep.values.push_back(std::move(kept));
    }
    if (sweep.values.empty())
      throw UsageError("--sweep takes KEY=V1,V2,..., not " + in_quotes(text));
    if (std::any_of(sweeps.begin(), sweeps.end(),
                    [&](const auto& it) { return it.name == sweep.name; })) {
      throw UsageError(sweep.name + " is swept twice; give all its values in one --sweep");
    }
    sweeps.push_back(std::move(sweep));
  }
  if (!sweeps.empty() && (arguments.value("time") || arguments.value("max-memory"))) {
    throw UsageError("--time and --max-memory bound a search, which --sweep replaces");
  }
  return sweeps;
}

std::vector<std::string> combiners_of(const tune::Workload& workload,
                                      const std::vector<tune::Sweep>& sweeps) {
  std::vector<std::string> combiners = {workload.conf.get(mapreduce::kCombinerKey).value_or("")};
  for (const tune::Sweep& sweep : sweeps) {
    if (sweep.name == tune::kCombiner)
      combiners.insert(combiners.end(), sweep.values.begin(), sweep.values.end());
  }
  std::erase_if(combiners, [](const std::string& it) { return it.empty() || it == "none"; });
  return combiners;
}

struct Destination {
  std::function<std::string(const tune::Results&)> format;
  std::unique_ptr<StatsFile> file;
};

std::vector<Destination> open_destinations(const WorkloadArguments& arguments,
                                           const tune::Workload& workload,
                                           const Invocation& invocation) {
  std::vector<Destination> destinations;
  std::vector<std::string> taken = arguments.inputs;
  taken.insert(taken.end(), arguments.other_files.begin(), arguments.other_files.end());
  if (arguments.kind == tune::Kind::job && !arguments.inputs.empty()) {
    for (const mapreduce::Split& file : mapreduce::list_input_files(workload.conf).files)
      taken.push_back(file.path);
  }
  for (const Argument& argument : arguments.own) {
    const std::string path = argument.value.value_or("");
    Destination to;
    if (argument.is("report")) {
      to.format = std::bind_front(tune::sweep_page, command_line(invocation));
    } else if (argument.is("trace")) {
      to.format = [](const tune::Results& results) {
        const tune::Trial* const choice = tune::judge(results).choice;
        return tune::trace_json(choice ? choice->last : tune::RunRecord());
      };
    } else if (argument.is("save")) {
      const std::string extension = std::filesystem::path(path).extension();
      if (equal_ignoring_case(extension, ".json")) to.format = tune::results_json;
      if (equal_ignoring_case(extension, ".csv")) to.format = tune::results_csv;
      if (equal_ignoring_case(extension, ".xml")) to.format = tune::results_xml;
      if (!to.format) throw UsageError("--save takes a name that ends in .json, .csv or .xml");
    } else {
      continue;
    }
    to.file = std::make_unique<StatsFile>(
        concat({"--", argument.option->name}), path,
        [&](const std::string& name) { return is_one_of(name, taken); });
    taken.push_back(path);
    destinations.push_back(std::move(to));
  }
  return destinations;
}

std::string describe_results(const tune::Results& results) {
  const tune::Verdict verdict = tune::judge(results);
  std::string text = concat({format_table(tune::results_table(results)), "\n",
                             results.was_interrupted ? "Interrupted. " : "", verdict.text, "\n"});
  if (verdict.choice != nullptr && !verdict.choice->point.empty()) {
    text += "Use: " + tune::as_command_line(tune::options_of(results.kind, verdict.choice->point)) +
            "\n";
  }
  return text;
}

std::string temp_directory_of(const tune::Workload& workload) {
  const Settings settings = workload.kind == tune::Kind::sort
                                ? workload.sort.settings
                                : mapreduce::engine_settings(workload.conf);
  return settings.temp_directories.empty() ? default_temp_directory()
                                           : settings.temp_directories[0];
}

int run_tune(const Command& command, const Invocation& invocation) {
  WorkloadArguments arguments = parse_workload_arguments(command, invocation);
  const std::vector<tune::Sweep> sweeps = parse_sweeps(arguments);
  const std::uint64_t repeats = parse_count("--repeats", arguments.value("repeats").value_or("5"));
  const std::string cache = arguments.value("cache").value_or("warm");
  const std::optional<std::string> kind = arguments.value("kind");
  if (repeats < 1 || repeats > 50) throw UsageError("--repeats takes 1 to 50");
  if (cache != "warm" && cache != "cold") throw UsageError("--cache takes warm or cold");
  if (kind.has_value() != arguments.inputs.empty() || (!kind && arguments.value("bytes"))) {
    throw UsageError("give either files, or --kind and --bytes");
  }
  for (const std::string& input :
       arguments.kind == tune::Kind::job ? std::vector<std::string>() : arguments.inputs) {
    if (input == "-" || !survey({&input, 1}, {})[0].size_bytes) {
      throw UsageError(in_quotes(input) + " cannot be read again and again; name a regular file");
    }
  }
  tune::SearchLimits limits{
      static_cast<double>(parse_count("--time", arguments.value("time").value_or("120"))),
      parse_size("--max-memory", arguments.value("max-memory").value_or("0"))};

  // All runs of -R must shuffle alike, and any file that stays as it is will do for that.
  const auto names_source = [](const std::string& word) {
    return word.starts_with("--random-source");
  };
  if (arguments.kind == tune::Kind::sort &&
      std::none_of(arguments.words.begin(), arguments.words.end(), names_source)) {
    arguments.words.push_back("--random-source=" + own_program().string());
  }
  const tune::RunnerOptions options{own_program().replace_filename("spillway"),
                                    arguments.words,
                                    arguments.memory,
                                    cache == "cold",
                                    arguments.value("report") || arguments.value("trace"),
                                    &catch_interruptions()};
  tune::Results results{arguments.kind, arguments.inputs, options.is_cold};
  limits.interrupt = options.interrupt;
  // Work that an interruption abandons still uses these three.
  tune::Workload workload = arguments.workload(invocation);
  const tune::WorkDirectory directory(temp_directory_of(workload));
  tune::Runner runner(workload, directory, options, combiners_of(workload, sweeps));
  const std::vector<Destination> destinations = open_destinations(arguments, workload, invocation);
  results.given_keys = workload.given_keys();
  try {
    if (kind) {
      const std::string path = directory / "input";
      tune::run_program(options, directory,
                        {"gen", "--kind", *kind, "--bytes",
                         arguments.value("bytes").value_or("200MB"), "-o", path});
      workload.inputs = workload.sort.inputs = {path};
      workload.conf.add_input_path(path);
    }
    tune::Experiment experiment(
        workload, results, static_cast<unsigned>(repeats),
        [&](const tune::Point& point) { return tune::parse_run(runner.run(point)); },
        [&](const tune::Trial& trial) {
          if (trial.failure.empty() && isatty(STDERR_FILENO) == 0) return;
          report(invocation.program,
                 tune::describe(trial.point) + ": " +
                     (trial.failure.empty() ? tune::format_seconds(trial.last.seconds)
                                            : trial.failure));
        });
    sweeps.empty() ? experiment.search(limits) : experiment.sweep(sweeps);
  } catch (const tune::Interrupted&) {
    results.was_interrupted = true;
    kill_listed_children();
  }
  directory.remove();
  for (const Destination& to : destinations) {
    if (const std::string text = to.format(results); !text.empty()) to.file->write(text);
  }
  print(arguments.value("json") ? tune::results_json(results) : describe_results(results));
  pass_on_interruption();
  const auto has_failed = [](const tune::Trial& trial) { return !trial.failure.empty(); };
  if (tune::judge(results).choice == nullptr) return kExitError;
  return std::any_of(results.trials.begin(), results.trials.end(), has_failed) ? kExitCheckFailed
                                                                               : kExitSuccess;
}

}  // namespace

Command tune_command() {
  return {
      .name = "tune",
      .summary = "Measure which settings sort your data fastest",
      .operands = "[FILE]...",
      .examples =
          {{"Search for a minute", "spillway tune --time 60 --max-memory 256M -k2,2n big.txt"},
           {"Sweep two settings, and see the result",
            "spillway tune --sweep io.sort.mb=8,32,128 --sweep io.sort.factor=4,16,64 --report "
            "tune.html big.txt"},
           {"See what a combiner buys",
            "spillway tune --kind words --mapper builtin:words --sweep combiner=none,builtin:sum"}},
      .groups = workload_option_groups(kTuneOptions),
      .notes = concat({"KEY is any -D key, or one without its prefix, such as mb, spill.percent, "
                       "factor, io, depth, direct or "
                       "parallelcopies. It may also be threads, memory (in MiB), codec "
                       "(CODEC[:LEVEL] or none) or combiner.\n\n",
                       kWorkloadNotes,
                       "\n\nEvery output is checked. The exit status is 1 if a point failed, and 2 "
                       "if all did. Ctrl-C keeps the results so far."}),
      .run = run_tune,
  };
}

}  // namespace spillway::cli
