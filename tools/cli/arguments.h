// Parses a command line exactly as GNU sort does.
#pragma once

#include <exception>
#include <vector>

#include "tools/cli/command.h"

namespace spillway::cli {

// --help and --version end the parse by throwing these. The dispatcher answers them.
struct HelpRequested : std::exception {};
struct VersionRequested : std::exception {};

// Returns the options and operands in command-line order. Throws UsageError.
//
// Obsolete keys come back as operands: "+POS", and a "-POS" directly after one. Under
// POSIXLY_CORRECT, every word after the first file is an operand, except for -o and its value.
// Not thread-safe, because getopt_long keeps its state in globals.
std::vector<Argument> parse_arguments(const Command& command, const Invocation& invocation);

}  // namespace spillway::cli
