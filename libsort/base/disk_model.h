// What a disk can do. The emulator acts it out, `probe` measures it and `plan` reckons with it.
//
// The disk serves one request at a time, in the order that they come. A request takes its bytes at
// the bandwidth or one operation at the rate of those, whichever is longer, and a seek if it does
// not follow the one before. Its answer then travels for the latency, while the disk goes on.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include <spillway/settings.h>

namespace spillway {

struct DiskModel {
  double read_bytes_per_second = HUGE_VAL;
  double write_bytes_per_second = HUGE_VAL;
  double requests_per_second = HUGE_VAL;
  double latency_seconds = 0;
  double seek_seconds = 0;

  // A preset, or KEY=VALUE for set(), or a preset and then those, between commas. Throws
  // UsageError.
  static DiskModel parse(std::string_view text);
  // The keys are read, write, iops, latency and seek. Throws UsageError.
  void set(std::string_view key, std::string_view value);

  [[nodiscard]] double bytes_per_second(bool writes) const {
    return writes ? write_bytes_per_second : read_bytes_per_second;
  }
  // For how long a request occupies the disk.
  [[nodiscard]] double service_seconds(bool writes, double bytes, bool seeks) const {
    return std::max(bytes / bytes_per_second(writes), 1 / requests_per_second) +
           (seeks ? seek_seconds : 0);
  }
};

// Gives every temporary directory its emulated disk, or every such disk `default_directory` if no
// directory is named. Throws UsageError if their numbers do not match.
void pair_disks_with_directories(Settings& settings, const std::string& default_directory);

}  // namespace spillway
