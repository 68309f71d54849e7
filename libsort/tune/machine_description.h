// A machine as `probe` measures it and `plan` reckons with it. docs/tuning.md describes its file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "libsort/base/disk_model.h"

namespace spillway::tune {

// Of one core.
struct ProcessorRates {
  double sort_bytes_per_second = 0;  // Of random lines, in memory.
  double copy_bytes_per_second = 0;  // Into the page cache.
};

struct DescribedDisk {
  std::string directory;  // It may be empty.
  DiskModel model;
};

// What is unset or empty is as on this machine.
struct MachineDescription {
  std::optional<unsigned> cores;
  std::optional<std::uint64_t> memory_bytes;
  std::string processor_name;
  std::optional<ProcessorRates> rates;
  std::vector<DescribedDisk> disks;  // The first also has the inputs and the output.

  // For a job, of which each node is such a machine.
  unsigned nodes = 1;
  double network_bytes_per_second = 1.25e9;
};

// Throws Error (bad_input), which names the file and the key or the line.
MachineDescription read_machine_file(const std::string& path);
std::string machine_file(const MachineDescription& machine);

}  // namespace spillway::tune
