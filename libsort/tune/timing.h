// Turns a forecast into seconds. A phase takes as long as the slowest of the things that work side
// by side in it: the cores, what only one thread can do, the disks and the network.
#pragma once

#include "libsort/tune/costs.h"

namespace spillway::tune {

// What the work runs on.
struct Resources {
  unsigned cores = 1;
  std::uint64_t memory_bytes = 0;
  double copy_bytes_per_second = 0;   // Into a file in the page cache.
  std::vector<DiskModel> temp_disks;  // Empty if the spills stay in the page cache.
  // That of the inputs and the output, unless they stay in the page cache.
  std::optional<DiskModel> data_disk;
  bool is_data_on_temp_disk = false;
  unsigned nodes = 1;
  double network_bytes_per_second = 0;
};

enum class Limit {
  start,
  cores,
  one_thread,
  temp_disks,
  temp_seeks,
  temp_latency,
  data_disk,
  network
};

struct PhaseTime {
  std::string name;
  double seconds = 0;
  double cpu_seconds = 0;
  double serial_seconds = 0;
  Limit limit = Limit::cores;
};

std::vector<PhaseTime> time_phases(const Workload& workload, const Profile& profile,
                                   const Forecast& forecast, const Costs& costs,
                                   const Resources& resources);

inline double total_seconds(std::span<const PhaseTime> phases) {
  double seconds = 0;
  for (const PhaseTime& phase : phases) seconds += phase.seconds;
  return seconds;
}

// Such as "cores", for programs.
inline std::string_view name_of(Limit limit) {
  constexpr std::string_view kNames[] = {"start",      "cores",        "one_thread", "temp_disks",
                                         "temp_seeks", "temp_latency", "data_disk",  "network"};
  return kNames[static_cast<std::size_t>(limit)];
}
// Such as "the processors", for people.
std::string_view describe(Limit limit);

}  // namespace spillway::tune
