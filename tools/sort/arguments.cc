#include "tools/sort/arguments.h"

#include "libsort/base/machine.h"
#include "libsort/base/quantities.h"
#include "libsort/base/settings_table.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/query/compile.h"
#include "tools/cli/arguments.h"
#include "tools/cli/text.h"
#include "tools/conf_options.h"
#include "tools/sort/gnu_values.h"
#include "tools/sort/record_options.h"
#include "tools/sort/settings_files.h"

namespace spillway::cli {
namespace {

constexpr Option kModes[] = {
    {.letter = 'c',
     .name = "check",
     .value = "WORD",
     .help = "Do not sort: report the first line that is out of order.",
     .choices = "quiet silent diagnose-first",
     .value_is_optional = true,
     .abbreviates = true},
    {.letter = 'C', .help = "Like -c, but only the exit status tells; also --check=quiet."},
    {.letter = 'y', .value = "N", .declines_non_digits = true},
};

constexpr Option kFiles[] = {
    gnu_option(0, "files0-from", "FILE",
               "Read the names of the inputs from FILE, each ending in NUL."),
};

constexpr Option kResources[] = {
    gnu_option('S', "buffer-size", "SIZE",
               "Keep the whole process within SIZE of memory, such as 500M, 1.5GB or 20%. A bare "
               "number is "
               "KiB, and the least is 32M. The default is a quarter of what is free."),
    gnu_option('T', "temporary-directory", "DIR", "Spill to DIR; several are used in turn."),
    gnu_option(0, "parallel", "N", "Use up to N threads. The default is one for each core."),
    gnu_option(0, "batch-size", "N", "Merge at most N inputs at once; also -D io.sort.factor=N."),
    {.name = "spill-codec",
     .value = "CODEC",
     .help = "Compress spills with CODEC[:LEVEL].",
     .choices = kCodecChoices},
    {.name = "io",
     .value = "BACKEND",
     .help = "uring, or sync for pread and pwrite. sync is also taken where io_uring is forbidden.",
     .choices = "uring sync"},
    kEmulateDiskOption,
    {.letter = 'D', .value = "KEY=VALUE", .help = "Set one of the settings listed below."},
    {.name = "conf",
     .value = "FILE",
     .help = "Take those settings from one of Hadoop's XML files. Options beat it, but for its "
             "final properties."},
    kStatsOption,
    kTraceOption,
    kReportOption,
    {.name = "progress",
     .value = "WHEN",
     .help =
         "Show progress on standard error: always (if WHEN is not given), never, or auto, which "
         "is on a terminal after two seconds.",
     .choices = "never auto always",
     .value_is_optional = true},
};

constexpr Option kNodes[] = {
    {.name = "executor",
     .value = "NAME",
     .help =
         "Spread the work over the nodes of a slurm allocation, or run the same tasks on the local "
         "machine. -S, -T and --parallel are then each node's, and -D also takes the keys of a "
         "job.",
     .choices = "local slurm"},
    {.name = "nodes", .value = "N", .help = "Outside an allocation, ask Slurm for N nodes."},
};

// An -S up to this is taken as a wish to spill, if there is a program to compress spills.
constexpr std::uint64_t kMostTinyBufferBytes = 4 * kMiB;

class Parser {
 public:
  Parser(const Command& command, const Invocation& invocation)
      : invocation_(invocation), records_(command, invocation, options_) {
    options_.limits_process = true;
    if (invocation.as_gnu_sort) result_.progress = When::never;
  }

  SortArguments parse(std::span<const Argument> arguments) {
    const SettingsFiles files(arguments, invocation_, options_.settings);
    take_job(arguments);
    for (std::size_t at = 0; at < arguments.size();) {
      const std::size_t taken = records_.take(arguments, at);
      if (taken == 0 && !take_mode(arguments[at])) take_resource(arguments[at]);
      at += std::max<std::size_t>(taken, 1);
    }
    files.restore_finals(options_.settings);
    result_.run_paths.others = files_named_by(arguments);
    options_.settings.records_timeline |= result_.run_paths.wants_timeline();
    settle_buffer();
    settle_inputs();
    records_.finish();
    check_mode();
    return std::move(result_);
  }

 private:
  void take_job(std::span<const Argument> arguments) {
    std::optional<mapreduce::JobConf>& job = result_.job;
    for (const Argument& argument : arguments) {
      if (argument.is("executor"))
        set_from_option(job.emplace(), "spillway.job.executor", *argument.value, *argument.option);
    }
    for (const Argument& argument : arguments) {
      if (argument.is("nodes")) {
        if (!job || job->get("spillway.job.executor") == "local")
          throw UsageError("--nodes needs --executor slurm");
        set_from_option(*job, "spillway.slurm.nodes", *argument.value, *argument.option);
      } else if (job && !is_setting(argument)) {
        take_conf_option(argument, *job);
      }
    }
  }

  static bool is_setting(const Argument& argument) {
    if (!argument.is('D')) return false;
    const std::string_view key = parse_definition(*argument.value).first;
    return std::ranges::any_of(
        settings_table(), [&](const SettingInfo& it) { return it.name == key || it.alias == key; });
  }

  bool take_mode(const Argument& argument) {
    if (argument.is('c') || argument.is('C')) {
      const bool quiet = argument.is('C') || (argument.value && choose_word(argument) < 2);
      if (result_.check == (quiet ? 'c' : 'C')) {
        throw GnuMistake("options -c and -C are incompatible", "options '-cC' are incompatible");
      }
      result_.check = quiet ? 'C' : 'c';
    } else if (argument.is("files0-from")) {
      file_list_ = argument.value;
    } else {
      return argument.is('y');
    }
    return true;
  }

  void take_resource(const Argument& argument) {
    Settings& settings = options_.settings;
    if (argument.is('S')) {
      asked_bytes_ =
          std::max(asked_bytes_.value_or(0), parse_memory(argument, invocation_.as_gnu_sort));
      settings.memory_bytes = std::max<std::uint64_t>(
          {settings.memory_bytes.value_or(0), *asked_bytes_, kLeastMemoryBytes});
      if (result_.job && argument.value->ends_with('%'))
        set_from_option(*result_.job, "spillway.sort.memory.percent",
                        argument.value->substr(0, argument.value->size() - 1), *argument.option);
    } else if (argument.is('T')) {
      settings.temp_directories.push_back(*argument.value);
    } else if (argument.is("parallel")) {
      settings.threads = std::min<std::uint64_t>(parse_parallel(argument), UINT16_MAX);
    } else if (argument.is("batch-size")) {
      settings.merge_factor = std::min<std::uint64_t>(parse_batch_size(argument), 1'000'000);
    } else if (argument.is("spill-codec")) {
      const OutputCodec chosen = OutputCodec::choose(argument.value, "");
      settings.compress_spills = settings.may_compress_spills = chosen.compresses();
      settings.spill_codec = chosen.codec->name;
      if (chosen.options.level) settings.spill_codec_level = chosen.options.level;
    } else if (argument.is("io")) {
      settings.set("spillway.io", *argument.value);
    } else if (argument.is("emulate-disk")) {
      disks_.append(disks_.empty() ? "" : ";").append(*argument.value);
      settings.set("spillway.emulate.disk", disks_);
    } else if (argument.is('D')) {
      const auto [key, value] = parse_definition(*argument.value);
      if (!result_.job || is_setting(argument)) {
        settings.set(key, value);
      } else if (mapreduce::find_parameter(key) == nullptr) {
        throw UsageError("unknown key " + in_quotes(key) + mapreduce::suggest_parameter(key));
      }
    } else if (argument.is("progress")) {
      result_.progress = argument.value ? parse_when(argument) : When::always;
    } else {
      result_.run_paths.take(argument);
    }
  }

  static When parse_when(const Argument& argument) {
    try {
      return static_cast<When>(choose_word(argument));
    } catch (const BadWord& error) {
      throw UsageError(error.what());
    }
  }

  void settle_buffer() {
    std::optional<std::size_t>& buffer_bytes = options_.settings.buffer_bytes;
    if (options_.compress_program && !buffer_bytes &&
        asked_bytes_.value_or(UINT64_MAX) <= kMostTinyBufferBytes) {
      buffer_bytes = std::max<std::uint64_t>(*asked_bytes_, kKiB);
    }
  }

  void settle_inputs() {
    if (file_list_ && !options_.inputs.empty()) {
      const std::string rule = "file operands cannot be combined with --files0-from";
      throw GnuMistake(
          "extra operand " + in_quotes(options_.inputs[0]) + "; " + rule,
          concat({"extra operand ", gnu_quote_file(options_.inputs[0]), "\n", rule, kGnuHelpHint}));
    }
    result_.has_file_list = file_list_.has_value();
    if (file_list_) options_.inputs = read_file_names(*file_list_);
    if (options_.inputs.empty()) options_.inputs = {"-"};
  }

  void check_mode() const {
    if (result_.check == 0) return;
    const std::string check = {'-', result_.check};
    const RunPaths& paths = result_.run_paths;
    if (options_.inputs.size() > 1) {
      const std::string rule = " not allowed with " + check;
      throw GnuMistake("extra operand " + in_quotes(options_.inputs[1]) + rule,
                       "extra operand " + gnu_quote_file(options_.inputs[1]) + rule);
    }
    if (options_.debug || options_.output) {
      throw GnuMistake(
          concat(
              {"options ", check, " and ", options_.debug ? "--debug" : "-o", " are incompatible"}),
          concat({"options '", check, options_.debug ? " --debug" : "o", "' are incompatible"}));
    }
    refuse_together(options_.resume.has_value(), check, "--resume");
    refuse_together(result_.job.has_value(), check, "--executor",
                    "a check reads its input from start to end");
    refuse_together(!options_.cluster_by.empty(), check, "--cluster-by",
                    "a curve depends on the ranks of the unsorted input");
    refuse_together(!result_option(options_).empty(), check, result_option(options_));
    refuse_together(options_.limit.has_value(), check, "--limit");
    refuse_together(paths.any(), check,
                    paths.stats   ? "--stats"
                    : paths.trace ? "--trace"
                                  : "--report");
  }

  const Invocation& invocation_;
  SortArguments result_;
  FileSortOptions& options_ = result_.options;
  RecordOptionParser records_;
  std::optional<std::string> file_list_;
  std::string disks_;                         // Those of --emulate-disk.
  std::optional<std::uint64_t> asked_bytes_;  // By -S.
};

// --on stands in for --by, and a join is always stable.
std::vector<OptionGroup> pairing_option_groups(std::vector<std::string_view> left_out) {
  left_out.insert(left_out.end(), {"by", "stable", "diff"});
  const OptionGroup own[] = {{"Resources", kResources}, {"Resources", kNodes}};
  std::vector<OptionGroup> groups = file_option_groups(
      [&](const FileOption& row) {
        return row.has(FileOption::for_joins) && std::ranges::count(left_out, row.option.name) == 0;
      },
      own);
  std::stable_partition(groups.begin(), groups.end(),
                        [](const OptionGroup& group) { return group.title == "Join"; });
  return groups;
}

}  // namespace

std::vector<OptionGroup> sort_option_groups() {
  const OptionGroup own[] = {{"Ordering", sort_word_option()},
                             {"Modes", kModes},
                             {"Files", kFiles},
                             {"Resources", kResources},
                             {"Resources", kNodes}};
  return file_option_groups([](const FileOption& row) { return row.group != "Join"; }, own);
}

std::vector<OptionGroup> join_option_groups() { return pairing_option_groups({}); }

std::vector<OptionGroup> diff_option_groups() { return pairing_option_groups({"type", "limit"}); }

SortArguments parse_sort_arguments(const Command& command, const Invocation& invocation) {
  return Parser(command, invocation).parse(parse_arguments(command, invocation));
}

}  // namespace spillway::cli
