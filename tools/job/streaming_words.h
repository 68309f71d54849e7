// Hadoop Streaming's command line, whose long options have one dash.
#pragma once

#include "tools/cli/command.h"

namespace spillway::cli {

// The same command line in the options of `spillway job`, which stay as they are.
std::vector<std::string> translate_streaming_words(const Command& command,
                                                   std::span<char* const> words);

}  // namespace spillway::cli
