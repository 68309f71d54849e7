// What a command declares about itself. One table of options drives its parser, its --help, its
// man page and the shell completions, so they cannot drift apart.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "libsort/base/errors.h"
#include "libsort/base/option.h"

namespace spillway {
struct FileSortOptions;
struct ParquetPart;
struct Parsers;
struct Stats;
}  // namespace spillway

namespace spillway::mapreduce {
class JobConf;
struct JobResult;
}  // namespace spillway::mapreduce

namespace spillway::cli {

constexpr int kExitSuccess = 0;
constexpr int kExitCheckFailed = 1;
constexpr int kExitError = 2;

struct OptionGroup {
  std::string_view title;
  std::span<const Option> options;
};

struct Example {
  std::string_view purpose;
  std::string_view command_line;
};

// A row of the screen that leads a long --help.
struct Essential {
  std::string_view words;  // What to type.
  std::string_view effect;
};

// One option or operand, in command-line order.
struct Argument {
  const Option* option = nullptr;  // Null for an operand.
  std::optional<std::string> value;
  bool after_double_dash = false;  // Or after POSIXLY_CORRECT ended the options: surely a file.
  bool is_letter = false;          // The option was given by its letter, not by its name.

  [[nodiscard]] bool is(std::string_view name) const { return option && option->name == name; }
  [[nodiscard]] bool is(char letter) const { return option && option->letter == letter; }
};

// What a program is linked with, beyond the library that sorts. Each may be null.
struct Parts {
  const Parsers* parsers = nullptr;
  const ParquetPart* parquet = nullptr;
  Stats (*sort)(const FileSortOptions&) = nullptr;  // In place of sort_files().
  // The same on the nodes of a job.
  mapreduce::JobResult (*spread)(const FileSortOptions&, const mapreduce::JobConf&) = nullptr;
};

struct Invocation {
  std::string program;  // Starts every message: "spillway sort", or "sort" under that name.
  bool as_gnu_sort = false;
  std::span<char* const> words;  // The command line after the command's name.
  Parts parts;
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view operands;  // For the usage line, such as "[FILE]...".
  std::vector<Example> examples;
  std::vector<OptionGroup> groups;  // --help and --version are implied.
  // Paragraphs that follow the options, parted by empty lines. Indented lines stay as they are.
  std::string notes;
  // Returns the exit status. An Error becomes a message and kExitError.
  int (*run)(const Command&, const Invocation&) = nullptr;
  std::string_view operand_choices;  // Words for completion; empty if the operands are files.
  // What most people need, if the whole help is long. With the usage, it fills at most 24 lines.
  std::span<const Essential> essentials;
};

// A command is built only when it is needed, so that the others cost nothing at start-up.
struct CommandEntry {
  std::string_view name;
  Command (*build)();
};

// The command's groups, followed by the implied one.
std::vector<OptionGroup> all_groups(const Command& command);
// The options of all_groups(), in order.
std::vector<const Option*> all_options(const Command& command);

}  // namespace spillway::cli
