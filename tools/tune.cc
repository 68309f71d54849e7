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
#include "libsort/tune/sample.h"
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
    const std::string_view values = text.substr(std::min(equals + 1, text.size()));
    // The figures of one disk have commas between them.
    const bool has_figures = sweep.name == tune::kDisk && values.find_first_of("=;") != values.npos;
    for (const std::string_view value : split(values, std::string_view(has_figures ? ";" : ","))) {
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
  const auto is_setting = [](const tune::Sweep& sweep) { return !tune::is_condition(sweep.name); };
  if (std::ranges::any_of(sweeps, is_setting) &&
      (arguments.value("time") || arguments.value("max-memory"))) {
    throw UsageError(
        "--time and --max-memory bound a search, which a --sweep of settings replaces");
  }
  return sweeps;
}

// Moves the sweeps of the disk and the size out of `sweeps`, and returns their combinations.
std::vector<tune::Point> take_conditions(std::vector<tune::Sweep>& sweeps) {
  const auto conditions = std::stable_partition(
      sweeps.begin(), sweeps.end(),
      [](const tune::Sweep& sweep) { return !tune::is_condition(sweep.name); });
  std::vector<tune::Point> points = tune::combinations({conditions, sweeps.end()});
  sweeps.erase(conditions, sweeps.end());
  return points;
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
  std::function<std::string(const tune::Study&)> format;
  std::unique_ptr<StatsFile> file;
};

std::vector<Destination> open_destinations(const WorkloadArguments& arguments,
                                           const tune::Workload& workload,
                                           const Invocation& invocation, std::size_t conditions) {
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
      to.format = [](const tune::Study& study) {
        const tune::Trial* const choice = tune::judge(study.front()).choice;
        return tune::trace_json(choice ? choice->last : tune::RunRecord());
      };
    } else if (argument.is("save")) {
      const std::string extension = std::filesystem::path(path).extension();
      if (equal_ignoring_case(extension, ".json")) to.format = tune::results_json;
      if (equal_ignoring_case(extension, ".csv"))
        to.format = [](const tune::Study& study) {
          return tune::results_csv(tune::flatten(study));
        };
      if (equal_ignoring_case(extension, ".xml")) {
        if (conditions > 1)
          throw UsageError(
              "each disk and size has its own best settings, so save them as .json or .csv");
        to.format = [](const tune::Study& study) { return tune::results_xml(study.front()); };
      }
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
  std::string text =
      results.condition.empty() ? "" : "With " + tune::describe(results.condition) + ":\n";
  text += format_table(tune::results_table(results)) + "\n";
  if (const auto sizes = tune::sizing_table(results); !sizes.empty())
    text += format_table(sizes) +
            "* The fewest threads, and then the least memory, within a tenth of the fastest.\n\n";
  if (verdict.choice != nullptr && !verdict.choice->last.emulated_disks.empty()) {
    const std::vector<std::string>& disks = verdict.choice->last.emulated_disks;
    text += concat({"The temporary files were on emulated disks: ",
                    join(std::vector<std::string_view>(disks.begin(), disks.end()), "; "), ".\n"});
  }
  text += concat({results.was_interrupted ? "Interrupted. " : "", verdict.text, "\n"});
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

// Makes the input of a condition, unless that is the user's own.
class InputMaker {
 public:
  // Borrows all. Throws UsageError if it could not make one of those sizes.
  InputMaker(const WorkloadArguments& arguments, const tune::Workload& workload,
             std::span<const tune::Point> conditions)
      : arguments_(arguments), workload_(workload) {
    for (const tune::Point& condition : conditions) {
      static_cast<void>(workload.at(condition));
      const std::string size = tune::value_in(condition, tune::kSize);
      if (size.empty()) continue;
      if (arguments.value("bytes")) throw UsageError("give either --bytes, or a sweep of the size");
      const std::uint64_t bytes = parse_size("size", size);
      if (arguments.value("kind")) continue;
      const std::vector<InputFile> files = survey(workload.inputs, {.codec_by_extension = true});
      if (files.size() != 1 || files[0].codec != nullptr || bytes > files[0].size_bytes.value_or(0))
        throw UsageError(
            "a sweep of the size takes the start of one file that is not compressed, and has at "
            "least " +
            size + "; or give --kind");
    }
  }

  // Returns whether it has made one, at `path`.
  [[nodiscard]] bool make(const tune::Point& condition, const tune::RunnerOptions& options,
                          const tune::WorkDirectory& directory, const std::string& path) const {
    const std::string size = tune::value_in(condition, tune::kSize);
    if (const std::optional<std::string> kind = arguments_.value("kind")) {
      tune::run_program(
          options, directory,
          {"gen", "--kind", *kind, "--bytes",
           size.empty() ? arguments_.value("bytes").value_or("200MB") : size, "-o", path});
      return true;
    }
    if (size.empty()) return false;
    tune::copy_start(survey(workload_.inputs, {})[0], workload_.sort.records,
                     parse_size("size", size), path);
    return true;
  }

 private:
  const WorkloadArguments& arguments_;
  const tune::Workload& workload_;
};

int run_tune(const Command& command, const Invocation& invocation) {
  WorkloadArguments arguments = parse_workload_arguments(command, invocation);
  std::vector<tune::Sweep> sweeps = parse_sweeps(arguments);
  const std::vector<tune::Point> conditions = take_conditions(sweeps);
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
  limits.interrupt = options.interrupt;
  const tune::Workload given = arguments.workload(invocation);
  const InputMaker inputs(arguments, given, conditions);
  // Work that an interruption abandons still uses these three.
  tune::Workload workload = given;
  const tune::WorkDirectory directory(temp_directory_of(given));
  std::optional<tune::Runner> runner;
  const std::vector<Destination> destinations =
      open_destinations(arguments, given, invocation, conditions.size());
  const auto observe = [&](const tune::Trial& trial) {
    if (trial.failure.empty() && isatty(STDERR_FILENO) == 0) return;
    report(invocation.program,
           tune::describe(trial.point) + ": " +
               (trial.failure.empty() ? tune::format_seconds(trial.last.seconds) : trial.failure));
  };
  // A sweep of only disks and sizes times the settings as given, unless a search is asked for.
  const bool searches = sweeps.empty() && (conditions[0].empty() || arguments.value("time") ||
                                           arguments.value("max-memory"));
  tune::Study study;
  try {
    for (const tune::Point& condition : conditions) {
      tune::Results& results = study.emplace_back(tune::Results{
          arguments.kind, arguments.inputs, options.is_cold, false, condition, given.given_keys()});
      workload = given.at(condition);
      if (const std::string path = directory / "input";
          inputs.make(condition, options, directory, path))
        workload.use_only(path);
      tune::RunnerOptions own = options;
      for (std::string& word : tune::options_of(arguments.kind, condition))
        own.words.push_back(std::move(word));
      runner.emplace(workload, directory, own, combiners_of(workload, sweeps));
      tune::Experiment experiment(
          workload, results, static_cast<unsigned>(repeats),
          [&](const tune::Point& point) { return tune::parse_run(runner->run(point)); }, observe);
      searches ? experiment.search(limits) : experiment.sweep(sweeps);
    }
  } catch (const tune::Interrupted&) {
    study.back().was_interrupted = true;
    kill_listed_children();
  }
  directory.remove();
  for (const Destination& to : destinations) {
    if (const std::string text = to.format(study); !text.empty()) to.file->write(text);
  }
  std::string text;
  for (const tune::Results& results : study)
    text += (text.empty() ? "" : "\n") + describe_results(results);
  print(arguments.value("json") ? tune::results_json(study) : text);
  pass_on_interruption();
  const std::deque<tune::Trial> trials = tune::flatten(study).trials;
  if (std::ranges::none_of(trials, &tune::Trial::is_measured)) return kExitError;
  const auto has_failed = [](const tune::Trial& trial) { return !trial.failure.empty(); };
  return std::ranges::any_of(trials, has_failed) ? kExitCheckFailed : kExitSuccess;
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
           {"See how disks and sizes compare",
            "spillway tune --kind urls -S 64M --sweep disk=hdd,cloud,cloud+cloud --sweep "
            "size=200MB,1GB"},
           {"See what a combiner buys",
            "spillway tune --kind words --mapper builtin:words --sweep combiner=none,builtin:sum"}},
      .groups = workload_option_groups(kTuneOptions),
      .notes =
          concat({"KEY is any -D key, or one without its prefix, such as mb, spill.percent, "
                  "factor, io, depth, direct or "
                  "parallelcopies. It may also be threads, memory (in MiB), codec "
                  "(CODEC[:LEVEL] or none) or combiner. Two keys change the work, and get a result "
                  "for each value: disk, as for --emulate-disk or none, with + between several "
                  "disks and ; between models that have figures; and size, of the input.\n\n",
                  kWorkloadNotes,
                  "\n\nEvery output is checked. The exit status is 1 if a point failed, and 2 "
                  "if all did. Ctrl-C keeps the results so far."}),
      .run = run_tune,
  };
}

}  // namespace spillway::cli
