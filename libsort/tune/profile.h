// What a workload's records cost the engine. It is measured by putting a sample through the
// engine's own keys, mapper, combiner and run writer.
#pragma once

#include "libsort/tune/workload.h"

namespace spillway::tune {

// The index of a run's segment, and the padding of its last block.
constexpr std::uint64_t kSegmentPaddingBytes = 3 * kDirectAlignment / 2;

struct Profile {
  // What a spill makes of so many of the ring's records.
  struct Yield {
    double ring_records = 0;
    double records = 0;
  };
  // Larger runs store less of each record, because neighbours share more. Once combined they also
  // hold rarer keys, which may be of another length.
  struct Density {
    double records = 0;
    double plain_bytes = 0;  // Of each, as is the next.
    double stored_bytes = 0;
  };

  // What a codec would make of the spills.
  struct Compression {
    std::uint8_t codec_id = 0;
    double share = 1;
    double seconds_per_byte = 0;  // To compress them.
  };
  // Where a format has memory and threads of its own beside the sorter's, as Parquet has.
  struct SorterShare {
    double memory = 1;  // Of the budget.
    unsigned most_threads = 1;
  };

  std::uint64_t input_bytes = 0;  // Once decompressed.
  std::uint64_t sampled_bytes = 0;
  bool is_hypothetical = false;  // No file has that size.
  double input_records = 0;
  double sampled_ring_records = 0;

  // For each record in the ring, on average.
  double ring_records = 0;
  double record_bytes = 0;
  double words = 0;
  double held_bytes = 0;  // Fewer than its own if it is packed.
  double packed_share = 0;

  // For each record that comes out of a spill.
  double spilled_bytes = 0;
  std::vector<Density> densities;  // Ascending.
  std::vector<Yield> yields;       // Ascending. Empty if nothing is combined.

  std::size_t columns = 0;
  bool is_total = true;
  bool combines_in_merges = false;  // A task's combiner leaves merge passes alone.
  double layout_bytes = 0;          // Of a task's record: its partition and the size of its key.
  std::optional<SorterShare> sorter_share;

  // The two that the store may choose. Only measured if the spills will wait for a disk.
  std::array<Compression, 2> choices;
  Compression chosen;  // Of those; stored_bytes() counts it in.

  [[nodiscard]] bool is_packed() const { return packed_share > 0.5; }
  // Between the measured sizes and beyond them, distinct keys grow by a power law (Heaps').
  [[nodiscard]] double yield(double records) const;
  // Of a run of so many records, without its padding.
  [[nodiscard]] double plain_bytes(double records) const;
  [[nodiscard]] double stored_bytes(double records) const;
};

// With `input_bytes`, for that much of records like those of the workload's files.
Profile measure_profile(const Workload& workload, std::optional<std::uint64_t> input_bytes = {});

// For `records` lines, or pairs, of `bytes` in all, that nothing combines.
Profile assume_profile(const Workload& workload, std::uint64_t records, std::uint64_t bytes);

}  // namespace spillway::tune
