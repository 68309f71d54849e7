// What a process sets up before any command: its signals, its standard error and its heap.
#pragma once

#include "libsort/query/parquet_part.h"
#include "tools/cli/command.h"

namespace spillway::cli {

// run_program() does these too.
void enable_optional_codecs();
void prepare_heap(bool sorts_parquet);

// Returns the exit status.
int run_program(std::span<const CommandEntry> entries, std::span<char* const> argv,
                const Parts& parts);

// Becomes the program that has the part, with the same command line and then `more`.
[[noreturn]] void hand_over(const MissingPart& missing, const Command& command,
                            const Invocation& invocation, std::string more = "");
// For a part that no program beside this one has.
Error without_part(const MissingPart& missing);

// Runs `run`, or hands the command over if that finds a part missing.
template <int (*Run)(const Command&, const Invocation&)>
int with_parts(const Command& command, const Invocation& invocation) try {
  return Run(command, invocation);
} catch (const MissingPart& missing) {
  hand_over(missing, command, invocation);
}

// Becomes the program of that name which lies beside this one, or returns why it cannot.
Error run_neighbour(const char* name, char** argv);

}  // namespace spillway::cli
