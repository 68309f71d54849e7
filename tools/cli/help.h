// The text of --help and --version, wrapped at 80 columns.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tools/cli/command.h"

namespace spillway::cli {

constexpr std::string_view kProgramSummary = "Sort files far larger than memory";

std::string command_help(const Command& command, std::string_view program);
std::string program_help(std::span<const Command> commands);
std::string version_line();

// "-k, --key=KEYDEF", "--check[=MODE]", "-D KEY=VALUE".
std::string option_synopsis(const Option& option);

}  // namespace spillway::cli
