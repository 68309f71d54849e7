// The commands of the spillway program. Each is defined in the file named after it.
#pragma once

#include <spillway/error.h>
#include <spillway/sort_files.h>

#include <span>

#include "tools/cli/command.h"

namespace spillway::cli {

Command cat_command();
Command conf_command();
Command convert_command();
Command diff_command();
Command docs_command();
Command gen_command();
Command inspect_command();
Command job_command();
Command join_command();
Command map_command();
Command plan_command();
Command probe_command();
Command reduce_command();
Command serve_command();
Command sort_command();
Command tune_command();
Command validate_command();

// A join and a diff are sorts of two inputs.
int run_sort(const Command& command, const Invocation& invocation);

// In the order that `spillway --help` lists them.
std::span<const CommandEntry> commands();

}  // namespace spillway::cli
