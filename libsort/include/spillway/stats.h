// What a sort did.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <spillway/settings.h>

namespace spillway {

enum class SpillTrigger {
  threshold,  // Data and metadata together reached the spill percent.
  data,       // Under a record percent, the data area did.
  metadata,   // Under a record percent, the metadata area did.
  full,       // The buffer filled up first.
  flush,      // The buffer had to be emptied: for an oversize record, or to make room for merging.
  oversize,   // The run is one record that the buffer could not take.
  resumed,    // The run was made by an earlier process.
};

struct SpillStats {
  std::uint64_t records = 0;  // As they left the buffer, before the combiner.
  std::uint64_t bytes = 0;    // Of those records, without metadata.
  std::uint64_t stored_bytes = 0;
  SpillTrigger trigger = SpillTrigger::threshold;
  double seconds = 0;
};

struct MergeStats {
  std::size_t inputs = 0;  // What is still in the buffer counts as one.
  std::uint64_t bytes = 0;
  unsigned threads = 0;
  // Those of a sort's or a map's inputs that are on disk. Spills count from 0, and the result of
  // each merge takes the next number.
  std::vector<std::size_t> runs;
};

struct PhaseStats {
  std::string name;
  double seconds = 0;
  double cpu_seconds = 0;  // Of the whole process.
  // Of that, the longest chain of work that depends on other work or holds a lock. A core for
  // each thread could not make the phase shorter.
  double chain_seconds = 0;
};

// One kind of work, such as "keys", "spill codec" or "input pipe", summed over all threads.
struct StageStats {
  std::string name;
  double cpu_seconds = 0;
  double wait_seconds = 0;  // For a device or another process.
};

// How long requests took, from their submission until their end was seen.
struct Latencies {
  // Element i counts those of up to 2^(i/4) microseconds that no earlier one does.
  std::vector<std::uint64_t> counts;

  [[nodiscard]] std::uint64_t requests() const;
  // What that share of them took at most, rounded up by under a fifth. 0 if there were none.
  [[nodiscard]] double percentile_seconds(double share) const;
};

// How files were read and written, which the sort chooses as it goes.
struct StorageStats {
  // Bytes that bypassed the page cache.
  std::uint64_t direct_input_bytes = 0;
  std::uint64_t direct_spill_bytes = 0;
  std::uint64_t direct_output_bytes = 0;

  std::uint64_t compressed_spill_bytes = 0;  // Their size before compression.
  std::string spill_codec;                   // The last that compressed a block, or "none".
  std::string compression_cause;             // "settings", "space", "speed", or empty.

  // Direct reads and writes of spills and the output that went through io_uring.
  std::uint64_t ring_requests = 0;
  std::uint64_t ring_submissions = 0;     // The batches that they went in.
  std::uint64_t registered_requests = 0;  // Those whose memory was registered with the ring.

  // Of the temporary files.
  Latencies read_latencies;
  Latencies write_latencies;
};

struct Progress {
  std::string_view phase;  // Such as collect, merge and output. Empty at the end.
  std::uint64_t done_bytes = 0;
  std::uint64_t total_bytes = 0;  // Of this phase; 0 if unknown.
  double seconds = 0;             // In this phase.
  std::uint64_t temp_bytes = 0;
};

// Times count from the start of the sort. What is too brief to be drawn is left out.
struct Timeline {
  struct Span {
    std::string activity;
    unsigned thread = 0;
    double start_seconds = 0;
    double end_seconds = 0;
  };
  // Shares of the buffer; under a record percent, of its fuller area.
  struct Fill {
    double seconds = 0;
    double filling = 0;
    double used = 0;  // With what is being spilled.
  };

  std::vector<Span> spans;
  std::vector<Span> blocked;
  std::vector<Fill> fills;
  double threshold = 0;
};

struct Stats {
  std::map<std::string, std::uint64_t> counters;  // Under Hadoop's names.
  std::vector<SpillStats> spills;
  std::vector<MergeStats> merges;  // The last one produced the output.
  std::vector<PhaseStats> phases;
  double blocked_seconds = 0;  // How long collection stood still because the buffer was full.
  std::uint64_t peak_temp_bytes = 0;
  Settings settings;  // As they took effect, with every choice filled in.
  Timeline timeline;  // Empty unless the settings ask for it.
  StorageStats storage;
  std::vector<StageStats> stages;  // Measured only together with the timeline.
};

}  // namespace spillway
