#pragma once

#include <string>

#include <spillway/stats.h>

namespace spillway::cli {

// The contents of a --stats file. docs/statistics.md describes them.
std::string stats_json(Stats stats, double seconds);

}  // namespace spillway::cli
