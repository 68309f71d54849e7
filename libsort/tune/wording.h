// Numbers as people read them, whatever the locale.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "libsort/base/disk_model.h"
#include "libsort/base/errors.h"

namespace spillway::tune {

std::string fixed(double number, int decimals);
// "48 ms", "1.25 s", "15 min", "5.9 h".
std::string format_seconds(double seconds);
// As a model of a disk takes them: "131 MB/s", and "8.0 ms" or "120 us".
std::string format_rate(double bytes_per_second);
std::string format_delay(double seconds);
// "131 MB/s read, 131 MB/s write, 3000 iops, 1.0 ms latency".
std::string describe(const DiskModel& disk);
// "37%".
std::string percent(double share);
// "1 spill", "3 passes".
std::string counted(std::uint64_t count, const std::string& noun);

// A line that a shell reads back as these words.
std::string as_command_line(const std::vector<std::string>& words);

}  // namespace spillway::tune
