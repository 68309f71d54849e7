// Manual pages in roff, with the man macros.
#pragma once

#include <span>
#include <string>

#include "tools/cli/command.h"

namespace spillway::cli {

std::string command_man_page(const Command& command);
std::string program_man_page(std::span<const Command> commands);

}  // namespace spillway::cli
