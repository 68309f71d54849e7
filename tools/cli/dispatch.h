// From a process's arguments to its exit status.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "tools/cli/command.h"

namespace spillway::cli {

// Runs the command that `argv` names, or the sort command if the program itself is named "sort".
// Answers --help and --version, and turns every exception into a message and kExitError.
int dispatch(std::span<const CommandEntry> entries, std::span<char* const> argv,
             const Parts& parts = {});

// Throws a UsageError, with the nearest name, if there is no such command.
Command build_command(std::span<const CommandEntry> entries, std::string_view name);
std::vector<Command> build_commands(std::span<const CommandEntry> entries);

}  // namespace spillway::cli
