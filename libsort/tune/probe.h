// Measures this machine's disks and its processor.
#pragma once

#include "libsort/tune/machine_description.h"

namespace spillway::tune {

struct ProbeLimits {
  double seconds = 4;                     // For one directory, roughly.
  std::uint64_t file_bytes = 512U << 20;  // And at most a quarter of the free space.
};

// Moves blocks through a spill store in `directory`, past the page cache where that can be done.
// The file has no name. With a model, it measures the emulation of that.
DiskModel probe_disk(const std::string& directory, const ProbeLimits& limits,
                     const std::optional<DiskModel>& emulated = std::nullopt);

// False if either cannot be looked at.
bool is_same_device(const std::string& a, const std::string& b);

// The best of a few tries, which take a tenth of a second.
ProcessorRates probe_processor();

}  // namespace spillway::tune
