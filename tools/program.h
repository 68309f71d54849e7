// What a process sets up before any command: its signals, its standard error and its heap.
#pragma once

#include "tools/cli/command.h"

namespace spillway::cli {

// run_program() does this too.
void enable_optional_codecs();

// Returns the exit status.
int run_program(std::span<const CommandEntry> entries, std::span<char* const> argv,
                const Parsers* parsers);

// Becomes the program of that name which lies beside this one, or returns why it cannot.
Error run_neighbour(const char* name, char** argv);

}  // namespace spillway::cli
