#include "tools/cli/dispatch.h"

#include <cstdio>
#include <new>

#include "libsort/base/spelling.h"
#include "tools/cli/arguments.h"
#include "tools/cli/console.h"
#include "tools/cli/help.h"
#include "tools/cli/text.h"

namespace spillway::cli {
namespace {

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool abbreviates(std::string_view word, std::string_view spelling) {
  return word.size() > 2 && spelling.starts_with(word);
}

int run_command(const Command& command, const Invocation& invocation) {
  try {
    return command.run(command, invocation);
  } catch (const HelpRequested&) {
    print(command_help(command, invocation.program));
  } catch (const VersionRequested&) {
    print(version_line() + '\n');
  }
  return kExitSuccess;
}

void print_help(std::span<const CommandEntry> entries, std::span<char* const> topics) {
  if (topics.size() > 1) throw UsageError(concat({"extra operand '", topics[1], "'"}));
  const std::string_view topic = topics.empty() ? "help" : topics[0];
  if (topic == "help" || topic == "--help") {
    print(program_help(build_commands(entries)));
  } else {
    print(command_help(build_command(entries, topic), concat({"spillway ", topic})));
  }
}

// Narrows `invocation` to the command once that is known, so that errors carry its name.
int route(std::span<const CommandEntry> entries, Invocation& invocation) {
  if (invocation.as_gnu_sort) return run_command(build_command(entries, "sort"), invocation);
  if (invocation.words.empty()) throw UsageError("missing command");
  const std::string_view first = invocation.words.front();
  invocation.words = invocation.words.subspan(1);
  if (first == "help" || first == "-h" || abbreviates(first, "--help")) {
    print_help(entries, invocation.words);
    return kExitSuccess;
  }
  if (abbreviates(first, "--version")) {
    print(version_line() + '\n');
    return kExitSuccess;
  }
  const Command command = build_command(entries, first);
  invocation.program += concat({" ", first});
  return run_command(command, invocation);
}

}  // namespace

int dispatch(std::span<const CommandEntry> entries, std::span<char* const> argv,
             const Parts& parts) {
  const bool as_gnu_sort = !argv.empty() && base_name(argv.front()) == "sort";
  Invocation invocation{.program = as_gnu_sort ? "sort" : "spillway",
                        .as_gnu_sort = as_gnu_sort,
                        .words = argv.empty() ? argv : argv.subspan(1),
                        .parts = parts};
  try {
    return route(entries, invocation);
  } catch (const UsageError& error) {
    report(invocation.program, error.message(kOptionNames));
    std::fprintf(stderr, "Try '%s --help' for more information.\n", invocation.program.c_str());
  } catch (const std::bad_alloc&) {
    report(invocation.program, "memory exhausted");
  } catch (const Error& error) {
    report(invocation.program, error.message(kOptionNames));
  } catch (const std::exception& error) {
    report(invocation.program, error.what());
  }
  return kExitError;
}

Command build_command(std::span<const CommandEntry> entries, std::string_view name) {
  std::vector<std::string_view> names = {"help"};
  for (const CommandEntry& entry : entries) {
    if (entry.name == name) return entry.build();
    names.push_back(entry.name);
  }
  throw UsageError(concat({"unknown command '", name, "'", suggest(name, names)}));
}

std::vector<Command> build_commands(std::span<const CommandEntry> entries) {
  std::vector<Command> commands;
  for (const CommandEntry& entry : entries) commands.push_back(entry.build());
  return commands;
}

}  // namespace spillway::cli
