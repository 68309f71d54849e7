// What a process sets up before any command: its signals, its standard error and its heap.
#pragma once

#include "tools/cli/command.h"

namespace spillway::cli {

// Returns the exit status.
int run_program(std::span<const CommandEntry> entries, std::span<char* const> argv);

}  // namespace spillway::cli
