#include "tools/read_options.h"

#include "libsort/base/errors.h"
#include "libsort/base/machine.h"
#include "libsort/base/quantities.h"
#include "libsort/base/text.h"
#include "libsort/query/inputs/input_survey.h"
#include "tools/cli/text.h"

namespace spillway::cli {
namespace {

constexpr std::string_view kTypeChoices =
    "text bytes int long vint vlong float double boolean null";

constexpr Option kFormatOptions[] = {
    {.name = "format",
     .value = "FORMAT",
     .help = "Read text, sequencefile, ifile or run. By default a SequenceFile and a run are known "
             "by their first bytes, an IFile by FILE.index, and all else is text.",
     .choices = "text sequencefile ifile run"},
    {.name = "codec",
     .value = "CODEC",
     .help =
         "Decompress text or an IFile with CODEC, whatever its extension and its signature say.",
     .choices = kCodecChoices},
};

constexpr Option kRecordOptions[] = {
    {.name = "key-type",
     .value = "TYPE",
     .help = "The type of the keys, where the file does not name it: text (the default), bytes, "
             "int, long, vint, vlong, float, double, boolean or null.",
     .choices = kTypeChoices},
    {.name = "value-type",
     .value = "TYPE",
     .help = "The type of the values, likewise.",
     .choices = kTypeChoices},
    {.name = "partition", .value = "P", .help = "Read only partition P of an IFile, from 0."},
    {.name = "range",
     .value = "START:LENGTH",
     .help = "Read only the records that this split of the stored bytes owns, by Hadoop's rule."},
    {.name = "parallel",
     .value = "N",
     .help = "Decode and compress text on up to N threads. The default is one for each core."},
};

}  // namespace

std::span<const Option> format_options() { return kFormatOptions; }
std::span<const Option> record_options() { return kRecordOptions; }

ByteRange parse_range(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) {
    throw UsageError("invalid --range " + in_quotes(text) + "; write START:LENGTH, as in 0:128M");
  }
  const std::uint64_t start = parse_size("--range", text.substr(0, colon));
  const std::uint64_t length = parse_size("--range", text.substr(colon + 1));
  return {start, start + std::min(length, UINT64_MAX - start)};
}

unsigned thread_count(std::span<const Argument> arguments) {
  std::uint64_t threads = Machine().cores();
  for (const Argument& argument : arguments) {
    if (argument.is("parallel")) threads = parse_count("--parallel", *argument.value);
  }
  if (threads == 0) throw UsageError("--parallel must be at least 1");
  return static_cast<unsigned>(std::min<std::uint64_t>(threads, Team::kMostMembers));
}

bool parse_read_option(const Argument& argument, ReadOptions& options) {
  const std::string value = argument.value.value_or("");
  if (argument.is("format")) {
    options.format = static_cast<FileFormat>(parse_choice("--format", value, kFileFormatNames));
  } else if (argument.is("codec")) {
    options.codec = &find_codec(value);
  } else if (argument.is("key-type")) {
    options.types.key = &find_writable(value);
  } else if (argument.is("value-type")) {
    options.types.value = &find_writable(value);
  } else if (argument.is("partition")) {
    options.partition = parse_count("--partition", value);
  } else if (argument.is("range")) {
    options.range = parse_range(value);
  } else {
    return argument.is("parallel");
  }
  return true;
}

bool reads_parquet(const std::vector<std::string>& paths, const ReadOptions& options) {
  return !options.format && options.codec == nullptr && is_parquet_file(paths[0]);
}

std::size_t parse_choice(std::string_view option, std::string_view value,
                         std::span<const std::string_view> names) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (equal_ignoring_case(value, names[i])) return i;
  }
  throw UsageError(
      concat({"invalid ", option, " ", in_quotes(value), "; choose from ", join(names, ", ")}));
}

}  // namespace spillway::cli
