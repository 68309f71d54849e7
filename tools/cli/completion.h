// Shell completion scripts. An option's value completes to its choices if it has any, to file or
// directory names if its placeholder says FILE, INPUT or DIR, and otherwise to nothing.
#pragma once

#include <span>
#include <string>

#include "tools/cli/command.h"

namespace spillway::cli {

std::string bash_completion(std::span<const Command> commands);
std::string zsh_completion(std::span<const Command> commands);

}  // namespace spillway::cli
