// Divides one memory budget, and the open-file limit, among the parts of a sort.
//
// While records are collected, the budget holds the ring, and per thread a stage, a chunk and a run
// writer. When the input ends, all but the batches still in the ring is freed and goes to the
// merge.
#pragma once

#include <spillway/codec_stream.h>
#include <spillway/settings.h>

#include "libsort/base/errors.h"
#include "libsort/base/machine.h"
#include "libsort/engine/buffer/collector.h"
#include "libsort/engine/merge/merge_policy.h"
#include "libsort/engine/merge/packed_merger.h"
#include "libsort/engine/spill/spill_store.h"
#include "libsort/io/piece_source.h"

namespace spillway {

constexpr std::size_t kThreadBytes = 192 * kKiB;  // Its stack and its heap.

// Any decoder may have a window of one part in this many of the budget.
constexpr std::size_t kWindowShare = 16;
constexpr std::size_t kLongRecordShare = 32;  // Likewise, for a record beside the full ring.

// The largest window that an input is known to need.
struct WindowDemand {
  std::uint64_t bytes = 0;
  const Codec* codec = nullptr;
  std::string input_name;
};

// What a particular sort needs besides its settings.
struct Demands {
  std::size_t reserved_bytes = 0;  // Of the budget, for the rest of the process.
  std::uint64_t limit = UINT64_MAX;
  double cache_share = 0;         // Of the budget, to reduce records before they are sorted.
  unsigned adders = 0;            // Threads that add records one by one, if no reader brings them.
  unsigned readers = 0;           // Threads that read the result, each by a merge of its own.
  double aside_share = 0;         // Of the budget, for what the caller needs in every phase.
  bool input_is_at_rest = false;  // Regular files, which no writer is waiting to go on with.
  std::uint64_t input_bytes = 0;  // 0 if unknown.
  std::size_t files_to_merge = 0;
  bool runs_program = false;  // To compress its spills.
  bool is_resumable = false;
  unsigned mapped_copies = 0;    // How often a mapper holds the bytes of a record. 0 without one.
  bool packs = false;            // The schema has a packing.
  bool drops_records = false;    // In some other way than by `limit`.
  bool has_idle_reader = false;  // It has begun on an input, and waits for another to end.
  std::optional<std::uint64_t> cache_room_bytes;  // Unset: what the system says is free.
  // Those of the inputs that are compressed, each once.
  std::vector<const Codec*> input_codecs;
  std::size_t compressed_inputs = 0;
  WindowDemand window;
  std::optional<dev_t> input_device;  // Unset unless all inputs are files on one.
  std::optional<Machine> machine;     // Unset: this one.
};

struct Plan {
  Settings settings;  // With every choice filled in, but for the merge factor.
  unsigned threads = 1;
  unsigned adders = 0;
  std::size_t budget_bytes = 0;
  std::size_t aside_bytes = 0;  // Of that.
  bool maps_records = false;
  bool has_idle_reader = false;
  bool waits_for_disk = false;    // Its spills are expected to bypass the page cache.
  std::size_t working_bytes = 0;  // Under a shared budget: what no spill frees.

  CollectorOptions collector;
  PieceLayout pieces;
  unsigned direct_read_depth = 0;  // 0 unless cold input is to bypass the page cache.
  StoreOptions store;
  std::size_t window_bytes = 0;    // For every codec.
  WindowDemand long_window;        // For its codec, if it is more than that.
  std::size_t decoder_bytes = 0;   // For one input's decoder.
  std::size_t decoding_bytes = 0;  // For all that decode at once, with their buffers.
  std::size_t codec_bytes = 0;     // For one thread's spill codecs.
  std::size_t top_bytes = 0;       // For the best records so far, under a limit.
  std::size_t output_step_bytes = 0;
  std::size_t round_records = 0;      // For a merge of packed records. 0 if there will be none.
  std::size_t spare_descriptors = 0;  // For inputs.

  [[nodiscard]] DecoderOptions decoder_options(const Codec& codec) const {
    return {&codec == long_window.codec ? long_window.bytes : window_bytes,
            "raise the " + memory_budget()};
  }
  [[nodiscard]] std::size_t reserved_bytes() const {
    return settings.memory_bytes.value_or(budget_bytes) - budget_bytes;
  }
  [[nodiscard]] std::size_t writer_bytes() const;  // For one thread that writes a run.
  // The least for one thread that reads runs.
  [[nodiscard]] std::size_t least_reader_bytes() const;
  // What one thread needs to merge packed records: its rounds, and a block to decode from.
  [[nodiscard]] std::size_t round_bytes() const {
    return round_records == 0 ? 0
                              : PackedMerger::memory_bytes(round_records) +
                                    (codec_bytes > 0 ? 0 : store.block_bytes);
  }
  // What is in memory in every phase, whatever the threads do.
  [[nodiscard]] std::size_t standing_bytes() const;
  // What no merge can use, besides the ring.
  [[nodiscard]] std::size_t beside_merge_bytes() const {
    return standing_bytes() + threads * (codec_bytes + kThreadBytes);
  }
  [[nodiscard]] MergeLimits merge_limits(std::size_t memory_bytes,
                                         std::size_t consumer_bytes) const {
    return {memory_bytes, threads, store.block_bytes, consumer_bytes + round_bytes(), 0,
            round_records};
  }
  [[nodiscard]] PassRules pass_rules(bool is_stable) const {
    return {.most_inputs = settings.merge_factor.value_or(SIZE_MAX),
            .is_stable = is_stable,
            .held_competes = true};
  }
  // The memory of a RecordReader besides its chunks.
  [[nodiscard]] std::size_t reader_bytes(const PieceLayout& layout) const {
    return (settings.io_depth + 1) * layout.buffer_bytes();
  }
};

// What an engine collects in.
struct RingPlan {
  CollectorOptions collector;
  std::size_t top_bytes = 0;
};

// For an engine that takes the records of another, whose last merge holds `held_bytes`.
RingPlan plan_second_ring(const Plan& plan, std::size_t held_bytes, std::uint64_t limit);

// Throws Error (invalid_argument) if the settings cannot be met.
Plan make_plan(const Settings& settings, const Demands& demands);

// What a shared budget offers a new sorter.
struct SharedRoom {
  std::size_t working_bytes = 0;   // The most that its working buffers should take.
  std::size_t scale_bytes = 0;     // They need be no larger than under a budget of this size.
  std::size_t unpinned_bytes = 0;  // Its ring may grow to all of this.
};

Plan make_shared_plan(const Settings& settings, const Demands& demands, const SharedRoom& room);

}  // namespace spillway
