// A --stats file, read back. Reports and traces are made from these, whichever process ran.
#pragma once

#include <spillway/stats.h>

#include <array>

namespace spillway::tune {

struct RunRecord {
  struct Attempt {
    std::string id;
    std::string outcome;
    std::string node;
    double start_seconds = 0;
    double end_seconds = 0;
  };

  double seconds = 0;
  double cpu_seconds = 0;
  std::uint64_t peak_rss_bytes = 0;
  unsigned threads = 1;
  std::map<std::string, std::string> settings;  // Those that are set, as text.
  Stats stats;                                  // Without its settings.

  std::string machine;  // In words.
  std::vector<std::string> emulated_disks;
  std::uint64_t direct_spill_bytes = 0;
  // The median and the 99th percentile, of reads and then of writes of temporary files.
  std::array<std::optional<std::array<double, 2>>, 2> latencies;

  // Of a job.
  std::vector<Attempt> attempts;
  std::optional<Stats> slowest_map;
};

RunRecord parse_run(const std::string& text);

}  // namespace spillway::tune
