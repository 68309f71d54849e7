// For a command that has to clean up before a signal ends it. A second signal ends it at once.
#pragma once

#include <atomic>

namespace spillway::cli {

// Catches SIGHUP, SIGINT and SIGTERM from now on, and returns the flag that they set.
const std::atomic<bool>& catch_interruptions();

// Dies of the signal that was caught, if one was.
void pass_on_interruption();

}  // namespace spillway::cli
