// spillway docs: prints manual pages and completion scripts, made from the commands' own tables.
#include "libsort/mapreduce/task/conf/parameters.h"
#include "tools/cli/arguments.h"
#include "tools/cli/completion.h"
#include "tools/cli/console.h"
#include "tools/cli/dispatch.h"
#include "tools/cli/man_page.h"
#include "tools/cli/text.h"
#include "tools/commands.h"

namespace spillway::cli {
namespace {

std::string render(std::string_view document) {
  if (document == "man") return program_man_page(build_commands(commands()));
  if (document == "bash") return bash_completion(build_commands(commands()));
  if (document == "zsh") return zsh_completion(build_commands(commands()));
  if (document == "parameters") return mapreduce::parameter_reference();
  if (document != "commands") {
    throw UsageError(
        concat({"unknown document '", document, "'; use man, bash, zsh, commands or parameters"}));
  }
  std::string names;
  for (const CommandEntry& entry : commands()) names += concat({entry.name, "\n"});
  return names;
}

int run_docs(const Command& command, const Invocation& invocation) {
  std::vector<std::string> words;
  for (const Argument& operand : parse_arguments(command, invocation)) {
    words.push_back(*operand.value);
  }
  if (words.empty())
    throw UsageError("missing operand; use man, bash, zsh, commands or parameters");
  const std::size_t most = words[0] == "man" ? 2 : 1;
  if (words.size() > most) throw UsageError(concat({"extra operand '", words[most], "'"}));
  print(words.size() == 2 ? command_man_page(build_command(commands(), words[1]))
                          : render(words[0]));
  return kExitSuccess;
}

}  // namespace

Command docs_command() {
  return {
      .name = "docs",
      .summary = "Print a manual page or a shell completion script",
      .operands = "man [COMMAND] | bash | zsh | commands | parameters",
      .examples = {{"Read a command's manual page", "spillway docs man sort | man -l -"},
                   {"Turn on completion in bash", "source <(spillway docs bash)"},
                   {"Install completion for zsh", "spillway docs zsh > \"$fpath[1]/_spillway\""}},
      .notes =
          "'commands' lists the names of the commands, one on each line. 'parameters' is the "
          "reference of the keys of tasks and jobs, in Markdown.",
      .run = run_docs,
      .operand_choices = "man bash zsh commands parameters",
  };
}

}  // namespace spillway::cli
