// Numbers as people read them, whatever the locale.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "libsort/base/errors.h"

namespace spillway::tune {

std::string fixed(double number, int decimals);
// "1.25 s", "48 ms".
std::string format_seconds(double seconds);
// "37%".
std::string percent(double share);
// "1 spill", "3 passes".
std::string counted(std::uint64_t count, const std::string& noun);

// A line that a shell reads back as these words.
std::string as_command_line(const std::vector<std::string>& words);

}  // namespace spillway::tune
