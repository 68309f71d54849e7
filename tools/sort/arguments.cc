#include "tools/sort/arguments.h"

#include "libsort/base/errors.h"
#include "libsort/base/machine.h"
#include "libsort/base/text.h"
#include "libsort/keys/locale.h"
#include "tools/cli/arguments.h"
#include "tools/cli/text.h"
#include "tools/cli/values.h"
#include "tools/conf_options.h"
#include "tools/sort/record_options.h"
#include "tools/sort/settings_files.h"

namespace spillway::cli {
namespace {

constexpr Option kModes[] = {
    {.letter = 'c',
     .name = "check",
     .value = "WORD",
     .help = "Do not sort: report the first line that is out of order.",
     .choices = "diagnose-first quiet silent",
     .value_is_optional = true,
     .abbreviates = true},
    {.letter = 'C', .help = "Like -c, but only the exit status tells; also --check=quiet."},
    gnu_option('m', "merge", "", "Merge files that are sorted already."),
    {.name = "count", .help = "Write each distinct line once, after its count, as uniq -c does."},
    {.name = "limit", .value = "N", .help = "Write only the first N lines of the result."},
    gnu_option(0, "debug", "", "Underline the keys in each line, and warn of doubtful options."),
    {.letter = 'y', .value = "N", .declines_non_digits = true},
};

constexpr Option kFiles[] = {
    gnu_option('o', "output", "FILE",
               "Replace FILE with the result, atomically. It may be an input."),
    gnu_option(0, "files0-from", "FILE",
               "Read the names of the inputs from FILE, each ending in NUL."),
    {.name = "output-codec",
     .value = "CODEC",
     .help = "Compress the result with CODEC[:LEVEL][:hadoop|:native], whatever the output's name.",
     .choices = kCodecChoices},
    {.name = "fsync", .help = "Do not finish before the result is safe on disk."},
    {.name = "resume",
     .value = "DIR",
     .help = "Keep the runs in DIR, so that the same command goes on from them after a kill, a "
             "crash or a full disk. Implies --fsync."},
};

constexpr Option kResources[] = {
    gnu_option(
        'S', "buffer-size", "SIZE",
        "Keep the whole process within SIZE of memory, such as 500M or 20%. A bare number is "
        "KiB, and the least is 32M. The default is a quarter of what is free."),
    gnu_option('T', "temporary-directory", "DIR", "Spill to DIR; several are used in turn."),
    gnu_option(0, "parallel", "N", "Use up to N threads. The default is one for each core."),
    gnu_option(0, "batch-size", "N", "Merge at most N inputs at once; also -D io.sort.factor=N."),
    {.name = "spill-codec",
     .value = "CODEC",
     .help = "Compress spills with CODEC[:LEVEL].",
     .choices = kCodecChoices},
    gnu_option(
        0, "compress-program", "PROGRAM",
        "Compress spills with PROGRAM, and expand them with PROGRAM -d. --spill-codec is faster."),
    {.name = "io",
     .value = "BACKEND",
     .help = "uring, or sync for pread and pwrite. sync is also taken where io_uring is forbidden.",
     .choices = "uring sync"},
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

// The program, the C library, the stack and the heap; and glibc's collation tables.
constexpr std::size_t kProcessBytes = 6 * kMiB;
constexpr std::size_t kCollationBytes = 3 * kMiB;

std::uint64_t parse_gnu_count(const Argument& argument, std::uint64_t least, std::uint64_t most) {
  std::string_view text = *argument.value;
  const std::optional<std::uint64_t> number = take_count(text);
  if (number && text.empty() && *number >= least && *number <= most) return *number;
  throw UsageError(concat({"invalid --", argument.option->name, " ", in_quotes(*argument.value),
                           "; it takes a number from ", std::to_string(least),
                           most == UINT64_MAX ? "" : " to " + std::to_string(most)}));
}

std::uint64_t parse_memory(const std::string& value) {
  std::string_view suffix = value;
  const std::optional<std::uint64_t> number = take_count(suffix);
  const std::size_t letter = suffix.size() == 1 ? std::string_view("kKmMgGtT-P-E").find(suffix[0])
                                                : std::string_view::npos;
  long double unit = 0;
  if (letter != std::string_view::npos && suffix != "-") {
    unit = static_cast<long double>(std::uint64_t{1} << 10 * (letter / 2 + 1));
  } else if (number && suffix.size() <= 1) {
    const auto one_percent = [] {
      return static_cast<long double>(Machine().total_memory_bytes()) / 100;
    };
    unit = suffix.empty() ? kKiB : suffix == "b" ? 1 : suffix == "%" ? one_percent() : 0;
  }
  const long double bytes = unit * static_cast<long double>(number.value_or(1));
  if (unit == 0 || number == UINT64_MAX || bytes >= 0x1p64L) {
    throw UsageError(
        "invalid -S " + in_quotes(value) +
        "; it takes a whole number below 16E and then b, K, M, G, T or %, as in 1500M");
  }
  return std::max(static_cast<std::uint64_t>(bytes), std::uint64_t{kLeastMemoryBytes});
}

std::vector<std::string> read_file_names(const std::string& path) {
  const File file = File::open_input(path);
  std::string list;
  for (std::string piece(64 * kKiB, '\0'); !piece.empty(); list += piece) {
    piece.resize(read_fully(plain_queue(), file, piece, kStreamOffset));
  }
  if (list.empty()) throw Error(ErrorCode::bad_input, "no file names in " + file.name());
  if (list.ends_with('\0')) list.pop_back();
  std::vector<std::string> names;
  names.reserve(std::count(list.begin(), list.end(), '\0') + 1);
  for (const std::string_view name : spillway::split(list, '\0')) {
    if (name.empty() || name == "-") {
      throw Error(ErrorCode::bad_input, file.name() + ", name " + std::to_string(names.size() + 1) +
                                            ": a name in the list cannot be " + in_quotes(name));
    }
    names.emplace_back(name);
  }
  return names;
}

class Parser {
 public:
  explicit Parser(const Invocation& invocation) : invocation_(invocation), records_(invocation) {
    if (invocation.as_gnu_sort) result_.progress = When::never;
  }

  SortArguments parse(std::span<const Argument> arguments) {
    const SettingsFiles files(arguments, invocation_, request_.settings);
    for (std::size_t at = 0; at < arguments.size();) {
      const std::size_t taken = records_.take(arguments, at);
      if (taken == 0 && !take_mode(arguments[at])) take_resource(arguments[at]);
      at += std::max<std::size_t>(taken, 1);
    }
    files.restore_finals(request_.settings);
    request_.settings.records_timeline |= result_.run_paths.wants_timeline();
    settle_inputs();
    request_.records = records_.finish();
    check_modes();
    request_.output_codec = choose_output_codec();
    const bool collates = request_.records.ordering.locale->has_collation_rules();
    request_.reserved_bytes = kProcessBytes + (collates ? kCollationBytes : 0);
    return std::move(result_);
  }

 private:
  bool take_mode(const Argument& argument) {
    if (argument.is('c') || argument.is('C')) {
      const bool quiet = argument.is('C') || (argument.value && choose_word(argument) > 0);
      if (result_.check == (quiet ? 'c' : 'C')) throw UsageError("options '-cC' are incompatible");
      result_.check = quiet ? 'C' : 'c';
    } else if (argument.is('m')) {
      request_.merge_only = true;
    } else if (argument.is("count")) {
      request_.count = true;
    } else if (argument.is("limit")) {
      request_.limit = parse_count("--limit", *argument.value);
    } else if (argument.is("debug")) {
      request_.underline_keys = true;
    } else if (argument.is('o')) {
      set_once(request_.output.path, argument);
    } else if (argument.is("files0-from")) {
      file_list_ = argument.value;
    } else if (argument.is("output-codec")) {
      output_codec_ = argument.value;
    } else if (argument.is("fsync")) {
      request_.output.sync = true;
    } else if (argument.is("resume")) {
      set_once(request_.resume_directory, argument);
    } else {
      return argument.is('y');
    }
    return true;
  }

  void take_resource(const Argument& argument) {
    Settings& settings = request_.settings;
    if (argument.is('S')) {
      settings.memory_bytes =
          std::max(settings.memory_bytes.value_or(0), parse_memory(*argument.value));
    } else if (argument.is('T')) {
      settings.temp_directories.push_back(*argument.value);
    } else if (argument.is("parallel")) {
      settings.threads =
          std::min<std::uint64_t>(parse_gnu_count(argument, 1, UINT64_MAX), UINT16_MAX);
    } else if (argument.is("batch-size")) {
      settings.merge_factor =
          std::min<std::uint64_t>(parse_gnu_count(argument, 2, open_file_limit() - 3), 1'000'000);
    } else if (argument.is("spill-codec")) {
      const OutputCodec chosen = OutputCodec::choose(argument.value, "");
      settings.compress_spills = chosen.compresses();
      settings.spill_codec = chosen.codec->name;
      if (chosen.options.level) settings.spill_codec_level = chosen.options.level;
    } else if (argument.is("compress-program")) {
      set_once(request_.hooks.compress_program, argument);
    } else if (argument.is("io")) {
      settings.set("spillway.io", *argument.value);
    } else if (argument.is('D')) {
      const auto [key, value] = parse_definition(*argument.value);
      settings.set(key, value);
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

  void settle_inputs() {
    request_.inputs = std::move(records_.files());
    if (file_list_ && !request_.inputs.empty()) {
      throw UsageError("extra operand " + in_quotes(request_.inputs[0]) +
                       "; file operands cannot be combined with --files0-from");
    }
    if (file_list_) request_.inputs = read_file_names(*file_list_);
    if (request_.inputs.empty()) request_.inputs = {"-"};
  }

  [[nodiscard]] OutputCodec choose_output_codec() const {
    const std::optional<std::string>& path = request_.output.path;
    if (!path || invocation_.as_gnu_sort) return OutputCodec::choose(output_codec_, "");
    const std::optional<OutputCodec> kept =
        output_codec_ ? std::nullopt : codec_in_place(*path, request_.inputs, request_.records);
    return kept ? *kept : OutputCodec::choose(output_codec_, *path);
  }

  void check_modes() const {
    const auto refuse = [](bool both, std::string_view one, std::string_view other) {
      if (both) throw UsageError(concat({"options ", one, " and ", other, " are incompatible"}));
    };
    const RecordOptions& records = request_.records;
    const bool debug = request_.underline_keys;
    refuse(debug && request_.output.path, "--debug", "-o");
    refuse(debug && request_.count, "--debug", "--count");
    refuse(debug && records.is_table(), "--debug", records.csv ? "--csv" : "--by");
    refuse(records.record_bytes != 0 && (debug || request_.count), "--record-size",
           debug ? "--debug" : "--count");
    const bool resumes = request_.resume_directory.has_value();
    refuse(resumes && request_.merge_only, "--resume", "-m");
    if (resumes && records_.shuffles_by_chance()) {
      throw UsageError("--resume needs the same order every time, so give -R a --random-source");
    }
    if (result_.check == 0) return;
    const std::string check = {'-', result_.check};
    refuse(debug, check, "--debug");
    refuse(request_.output.path.has_value(), check, "-o");
    refuse(resumes, check, "--resume");
    refuse(request_.count, check, "--count");
    refuse(request_.limit != UINT64_MAX, check, "--limit");
    refuse(result_.run_paths.any(), check,
           result_.run_paths.stats   ? "--stats"
           : result_.run_paths.trace ? "--trace"
                                     : "--report");
    if (request_.inputs.size() > 1) {
      throw UsageError("extra operand " + in_quotes(request_.inputs[1]) + " not allowed with " +
                       check);
    }
  }

  const Invocation& invocation_;
  RecordOptionParser records_;
  SortArguments result_;
  SortRequest& request_ = result_.request;
  std::optional<std::string> file_list_;
  std::optional<std::string> output_codec_;
};

}  // namespace

std::vector<OptionGroup> sort_option_groups() {
  std::vector<OptionGroup> groups = record_option_groups();
  groups.insert(groups.end(), {{"Modes", kModes}, {"Files", kFiles}, {"Resources", kResources}});
  return groups;
}

SortArguments parse_sort_arguments(const Command& command, const Invocation& invocation) {
  return Parser(invocation).parse(parse_arguments(command, invocation));
}

}  // namespace spillway::cli
