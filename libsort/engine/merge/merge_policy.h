// What to merge next, and on how many threads, in the memory that there is.
//
// These are pure functions. Sorts, map tasks and reduce tasks act on their answers, and `plan`
// simulates with the same ones, so a forecast decides exactly as a run does.
#pragma once

#include <spillway/parts.h>

#include <algorithm>
#include <span>
#include <vector>

#include "libsort/io/device_gauge.h"
#include "libsort/records/schema.h"

namespace spillway {

// What inputs ask of a merge. The load of several is the sum of their loads.
struct MergeLoad {
  std::uint64_t weight = 0;
  std::size_t shared_bytes = 0;  // Once, however many threads there are.
  std::size_t thread_bytes = 0;  // For each thread, besides its windows.
  std::size_t window_units = 0;  // Those take this many times the size of a window.
  std::size_t longest_record_bytes = 0;
  std::uint64_t seek_bytes = 0;  // The work that each slice wastes, as bytes merged.
  std::size_t streams = 0;       // Inputs that can only be read from end to end.
  std::size_t pipes = 0;         // Those of them that have no size.
  std::size_t files = 0;         // Inputs whose slices are read twice, to check their order.

  // Of the inputs that are runs:
  std::size_t runs = 0;
  std::uint64_t run_weight = 0;
  std::uint64_t run_blocks = 0;

  MergeLoad& operator+=(const MergeLoad& other);
};

// The most to read of a pipe at a time. One writer may feed several, and stops when any is full.
inline constexpr std::size_t kPipeStepBytes = 32 * kKiB;

struct RunShape {
  Extent extent;
  std::uint64_t blocks = 0;
  std::size_t longest_record_bytes = 0;
  std::size_t largest_index_bytes = 0;
  bool is_packed = false;
};

MergeLoad load_of_batch(const Extent& extent, bool is_packed = false);
MergeLoad load_of_run(const RunShape& run, const Order& order, std::size_t block_bytes);

struct MergeLimits {
  std::size_t memory_bytes = 0;
  unsigned threads = 1;
  std::size_t block_bytes = 0;
  std::size_t consumer_bytes = 0;  // What each thread needs for what it does with the records.
  // If slices wait in memory for their turn: the bytes that a unit of weight takes there.
  double waiting_bytes_per_weight = 0;
  std::size_t round_records = 0;  // For packed inputs. The consumer's bytes include their memory.
  // Of the runs' devices. Nothing if their blocks are not read ahead.
  std::optional<DevicePace> pace;
  // Slices should weigh this much, because each is written in another place on a disk that seeks.
  std::uint64_t stretch_bytes = 0;
  double wanted_share = 1;  // Of the records, if a limit ends the merge early.
};

// How one merge is cut into slices. On one thread it is a single slice.
struct MergeSizing {
  unsigned threads = 1;
  std::size_t window_bytes = 0;
  std::size_t round_records = 0;
  std::uint64_t least_weight = 0;  // Slices shrink from the most to the least as the end nears.
  std::uint64_t most_weight = 0;
  std::size_t slice_blocks = 0;  // The most that a slice reads into the shared pool.
  std::size_t slices_ahead = 0;  // How many may be read before a thread takes them.
  std::size_t pool_blocks = 0;
  std::size_t ahead_blocks = 0;  // What it may read ahead besides, if the devices call for it.
  std::size_t stream_block_bytes = 0;  // 0 unless it is cut by a StreamCutter.
  std::size_t waiting_bytes = 0;       // For each thread's slice to wait in.
  std::size_t memory_bytes = 0;        // All that the merge takes.

  [[nodiscard]] std::uint64_t next_slice_weight(std::uint64_t weight_left) const {
    return std::clamp(weight_left / (3 * threads), least_weight, most_weight);
  }
};

MergeSizing size_merge(const MergeLoad& load, const MergeLimits& limits);

// Sorted records in memory that could join the last merge as they are.
struct HeldLoad {
  MergeLoad load;
  std::uint64_t memory_bytes = 0;
};

struct PassRules {
  std::size_t most_inputs = SIZE_MAX;  // io.sort.factor, or the descriptors that there are.
  bool is_stable = false;              // Only neighbours may be merged.
  std::uint64_t most_held_bytes = UINT64_MAX;
  // A sort's buffer competes with the last merge for memory, and counts as one of its inputs. A
  // reduce task's map outputs have memory of their own and, as in Hadoop, do not count.
  bool held_competes = false;
};

struct MergePlan {
  // Held inputs that have to go to disk, in one merge with the runs in `evicted_with`. If there are
  // any, do that and ask again.
  std::vector<std::size_t> evicted;
  std::vector<std::size_t> evicted_with;

  // Otherwise the merges of the runs. Each result takes the next number, and what is held joins
  // the last.
  std::size_t factor = 0;
  std::vector<parts::MergeStep> steps;
};

// For when all input has arrived.
MergePlan plan_merge(std::span<const HeldLoad> held, std::span<const MergeLoad> runs,
                     const MergeLimits& limits, const PassRules& rules);

// The numbers of the `count` lightest runs; fewer, down to two, if one merge cannot take them.
std::vector<std::size_t> lightest_runs(std::span<const MergeLoad> runs, std::size_t count,
                                       const MergeLimits& limits);

// Moves the items that an answer names out of `items`. The others keep their order.
template <typename Item>
std::vector<Item> take_numbered(std::vector<Item>& items, std::span<const std::size_t> numbers) {
  std::vector<bool> is_named(items.size());
  for (const std::size_t number : numbers) is_named[number] = true;
  std::vector<Item> taken;
  std::vector<Item> left;
  for (std::size_t i = 0; i < items.size(); ++i)
    (is_named[i] ? taken : left).push_back(std::move(items[i]));
  items = std::move(left);
  return taken;
}

}  // namespace spillway
