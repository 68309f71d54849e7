#include "libsort/engine/merge/merge_policy.h"

#include <numeric>

#include "libsort/engine/buffer/batch.h"
#include "libsort/engine/merge/packed_merger.h"
#include "libsort/io/block_pool.h"

namespace spillway {
namespace {

// A slice is worth cutting if it weighs this many times the work of seeking to it,
constexpr std::uint64_t kTolerableSeeks = 2;
// the last ones are this small, so that the threads end together,
constexpr std::uint64_t kLastSeeks = 4;
// keeping records in memory must leave room for this,
constexpr std::uint64_t kGoodSeeks = 8;
// and more than this only takes memory.
constexpr std::uint64_t kAmpleSeeks = 48;

double as_real(std::uint64_t count) { return static_cast<double>(count); }

// Each thread has a window on every input. Together they should stay in its core's cache.
std::size_t choose_window(const MergeLoad& load, std::size_t bytes_per_thread) {
  std::size_t bytes = Window::kMostBytes;
  const std::size_t most_bytes = std::min(bytes_per_thread, 2 * kMiB);
  while (bytes > Window::kLeastBytes && load.window_units * bytes > most_bytes) bytes /= 2;
  return bytes;
}

// Nothing if the memory does not hold that many threads, with slices of at least `least_seeks`.
std::optional<MergeSizing> fit(const MergeLoad& load, const MergeLimits& limits, unsigned threads,
                               std::uint64_t least_seeks = kTolerableSeeks) {
  MergeSizing sizing{.threads = threads, .round_records = limits.round_records};
  sizing.memory_bytes = load.shared_bytes + threads * (load.thread_bytes + limits.consumer_bytes);
  sizing.window_bytes =
      choose_window(load, minus(limits.memory_bytes, sizing.memory_bytes) / (3 * threads));
  sizing.memory_bytes += threads * load.window_units * sizing.window_bytes;
  if (sizing.memory_bytes > limits.memory_bytes) return std::nullopt;
  if (threads == 1) return sizing;
  if (load.streams > 0) return std::nullopt;

  // What each unit of a slice's weight costs: the blocks of all slices that are open or read ahead,
  // and the place where each thread's waits. Of a run's two blocks, one is free for slices.
  sizing.slices_ahead = load.runs > 0 ? std::clamp(threads / 4, 2U, 8U) : 0;
  const std::size_t open_slices = threads + sizing.slices_ahead;
  const std::size_t stride = BlockPool::stride(limits.block_bytes);
  const double blocks_per_weight = as_real(load.run_blocks) / as_real(load.weight + 1);
  const double slice_cost = blocks_per_weight * as_real(stride);
  const double waiting_cost = limits.waiting_bytes_per_weight * 4 / 3;  // Slices are uneven.
  const double room = as_real(limits.memory_bytes - sizing.memory_bytes);
  constexpr double kNoCost = 1e-9;
  const double affordable =
      std::min(room / (slice_cost + threads * waiting_cost + kNoCost),
               (room + as_real(load.runs * stride)) /
                   (as_real(open_slices) * slice_cost + threads * waiting_cost + kNoCost));

  const std::uint64_t seek_bytes = load.seek_bytes + load.runs * sizing.window_bytes / 2;
  if (affordable < as_real(least_seeks * seek_bytes)) return std::nullopt;
  if (load.runs > 0 && affordable * slice_cost < as_real(stride) &&
      affordable < as_real(load.weight)) {
    return std::nullopt;
  }
  const std::uint64_t block_weight = load.run_weight / std::max<std::uint64_t>(load.run_blocks, 1);
  const std::uint64_t ample = waiting_cost > 0
                                  ? std::max({16 * seek_bytes, 8 * block_weight, 2 * kMiB})
                              : load.runs + load.files > 0
                                  ? std::max({kAmpleSeeks * seek_bytes, 8 * block_weight, 4 * kMiB})
                                  : load.weight;
  const std::uint64_t least =
      std::max({kLastSeeks * seek_bytes, load.weight / (32 * threads),
                std::min(2 * kGoodSeeks * seek_bytes, load.weight / (8 * threads))});
  const std::uint64_t fair = std::max(least, load.weight / (3 * threads));
  sizing.most_weight = std::max<std::uint64_t>(
      static_cast<std::uint64_t>(std::min(affordable, as_real(std::min(ample, fair)))), 1);
  sizing.least_weight = std::clamp<std::uint64_t>(least, 1, sizing.most_weight);

  sizing.waiting_bytes = static_cast<std::size_t>(as_real(sizing.most_weight) * waiting_cost);
  sizing.memory_bytes += threads * sizing.waiting_bytes;
  sizing.slice_blocks =
      static_cast<std::size_t>(as_real(sizing.most_weight) * blocks_per_weight) + 1;
  // A slice that cannot be cut reads two blocks of each run at a time, by itself.
  const std::size_t useful_blocks =
      std::max(open_slices * sizing.slice_blocks, 2 * threads * load.runs);
  const std::size_t more_blocks = std::min(
      minus(useful_blocks, load.runs), minus(limits.memory_bytes, sizing.memory_bytes) / stride);
  sizing.pool_blocks = 2 * load.runs + more_blocks;
  sizing.memory_bytes += load.runs > 0 ? more_blocks * stride : 0;
  return sizing;
}

// Every input has a block at the edge, the next, and one that is loaded ahead. A slice may take two
// of each.
std::optional<MergeSizing> fit_streams(const MergeLoad& load, const MergeLimits& limits,
                                       unsigned threads) {
  constexpr std::size_t kMostStreams = 1024;  // Each block is a few mappings.
  constexpr std::size_t kLeastBlockBytes = 32 * kKiB;
  constexpr std::size_t kMostBlockBytes = 192 * kKiB;
  MergeSizing sizing{.threads = threads, .window_bytes = Window::kMostBytes};
  sizing.memory_bytes = load.shared_bytes + load.thread_bytes +
                        load.window_units * sizing.window_bytes +
                        load.runs * 4 * limits.block_bytes + threads * limits.consumer_bytes;
  const std::size_t waiting =
      threads * (static_cast<std::size_t>(limits.waiting_bytes_per_weight) + 1);
  const std::size_t blocks = load.streams * (3 + 2 * (threads + 2) + waiting);
  const std::size_t block_bytes =
      std::min(minus(limits.memory_bytes, sizing.memory_bytes) / blocks / 2, kMostBlockBytes);
  if (load.streams > kMostStreams || block_bytes < kLeastBlockBytes) return std::nullopt;
  constexpr std::size_t kAmpleBlocks = 64;
  sizing.stream_block_bytes = load.pipes > 0 ? kPipeStepBytes : block_bytes;
  sizing.slice_blocks = std::max(
      std::min(load.streams * block_bytes / sizing.stream_block_bytes, kAmpleBlocks), load.streams);
  sizing.waiting_bytes = static_cast<std::size_t>(as_real(load.streams * block_bytes) *
                                                  limits.waiting_bytes_per_weight);
  sizing.memory_bytes += 2 * blocks * block_bytes;  // One may overshoot by a window.
  return sizing;
}

// The devices may turn out slower than they have seemed, so it takes what they could ever need.
void add_read_ahead(const MergeLoad& load, const MergeLimits& limits, MergeSizing& sizing) {
  if (!limits.pace) return;
  const std::size_t stride = BlockPool::stride(limits.block_bytes);
  const std::size_t most_bytes =
      std::max(2 * read_ahead_bytes(*limits.pace, load.runs), (load.runs + 1) * 48 * kMiB);
  sizing.ahead_blocks = std::min<std::size_t>(
      std::min(minus(limits.memory_bytes, sizing.memory_bytes), most_bytes) / stride,
      load.run_blocks);
  sizing.memory_bytes += sizing.ahead_blocks * stride;
}

void adjust_slices(const MergeLoad& load, const MergeLimits& limits, MergeSizing& sizing) {
  if (load.runs == 0) {  // Then a slice takes no memory.
    const std::uint64_t share = load.weight / sizing.threads + load.weight / 64;
    sizing.most_weight = std::max(sizing.most_weight, std::min(limits.stretch_bytes, share));
  }
  const auto wanted = static_cast<std::uint64_t>(as_real(load.weight) * limits.wanted_share);
  if (wanted < load.weight) {
    sizing.most_weight = std::min(
        sizing.most_weight, std::max(wanted / (8 * sizing.threads), kLastSeeks * load.seek_bytes));
  }
  sizing.least_weight =
      std::min(std::max(sizing.least_weight, limits.stretch_bytes), sizing.most_weight);
}

// What a packed input adds to the rounds of a merge that has very many.
std::size_t bytes_in_round(const Extent& extent) {
  return PackedMerger::memory_bytes(
      2 * std::min<std::uint64_t>(extent.records, PackedMerger::kLeastStride));
}

MergeLoad sum_of(std::span<const MergeLoad> loads) {
  MergeLoad sum;
  for (const MergeLoad& load : loads) sum += load;
  return sum;
}

// How often the records are merged, if the runs are alike.
double passes(std::size_t runs, std::size_t factor) {
  double count = 1;
  for (; runs > factor * factor; runs = (runs + factor - 1) / factor) ++count;
  if (runs <= factor) return count;
  return count + std::min(as_real((runs - factor) * factor) / as_real((factor - 1) * runs), 1.0);
}

// A wide merge saves a pass, and a narrow one leaves memory for more threads.
std::size_t choose_factor(std::span<const MergeLoad> runs, const MergeLimits& limits,
                          std::size_t most_inputs) {
  constexpr double kDiskShare =
      0.25;  // Of one thread's time for a pass; threads do not shorten it.
  // Any of them may be the result of a merge, which is a run, and may hold one more long record.
  std::vector<MergeLoad> widest_first(runs.begin(), runs.end());
  for (MergeLoad& load : widest_first) {
    load.shared_bytes = std::max(load.shared_bytes, 3 * limits.block_bytes);
    load.thread_bytes += load.longest_record_bytes;
  }
  std::ranges::sort(widest_first, std::greater<>(),
                    [](const MergeLoad& load) { return load.shared_bytes + load.thread_bytes; });
  std::vector<MergeLoad> sums(1);
  for (const MergeLoad& load : widest_first) sums.emplace_back(sums.back()) += load;

  const MergeLoad all = sum_of(runs);
  std::size_t best_factor = 2;
  double best_time = std::numeric_limits<double>::infinity();
  for (unsigned threads = limits.threads; threads > 0; threads = threads * 3 / 4) {
    std::size_t factor = runs.size();
    if (factor > most_inputs || !fit(all, limits, threads)) {
      const auto too_wide = std::partition_point(
          sums.begin() + 1, sums.end(),
          [&](const MergeLoad& sum) { return fit(sum, limits, threads).has_value(); });
      factor = std::min<std::size_t>(too_wide - sums.begin() - 1, most_inputs);
    }
    if (factor < 2) continue;
    const double time = passes(runs.size(), factor) * (1.0 / threads + kDiskShare);
    if (time < best_time) std::tie(best_time, best_factor) = std::tie(time, factor);
  }
  return best_factor;
}

// The time that a disk takes to merge so many runs, as a multiple of reading them without a seek.
// About two thirds of the memory read ahead.
double disk_time(std::size_t runs, std::size_t factor, std::size_t memory_bytes,
                 const MergeLimits& limits) {
  const std::size_t seek_bytes = limits.pace ? limits.pace->seek_bytes : 0;
  const double seeks =
      as_real(seek_bytes * std::min(factor, runs)) / as_real(memory_bytes / 3 * 2 + 1);
  return passes(runs, factor) * (2 + seeks) - 1;
}

// On a disk that seeks, two passes over long stretches can beat one over short ones.
std::size_t narrow_for_seeks(std::size_t runs, std::size_t factor, std::size_t memory_bytes,
                             const MergeLimits& limits) {
  const auto time_at = [&](std::size_t width) {
    return disk_time(runs, width, memory_bytes, limits);
  };
  std::size_t best = factor;
  for (std::size_t width = factor * 3 / 4; width >= 2; width = width * 3 / 4) {
    if (time_at(width) < time_at(best)) best = width;
  }
  return time_at(best) < 0.9 * time_at(factor) ? best : factor;
}

// The smallest go, as in Hadoop, so that the last merge has the fewest inputs.
std::vector<std::size_t> evict_beyond(std::span<const HeldLoad> held, std::uint64_t most_bytes) {
  std::vector<std::size_t> numbers(held.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::stable_sort(numbers, std::greater<>(),
                           [&](std::size_t number) { return held[number].memory_bytes; });
  auto kept_end = numbers.begin();
  for (std::uint64_t bytes = 0; kept_end != numbers.end(); ++kept_end) {
    if ((bytes += held[*kept_end].memory_bytes) > most_bytes) break;
  }
  numbers.erase(numbers.begin(), kept_end);
  return numbers;
}

// It must cost the last merge no pass and no thread, and fewer seeks than spilling it would take.
bool may_keep(std::span<const HeldLoad> held, std::span<const MergeLoad> runs,
              const MergeLimits& limits, const PassRules& rules) {
  if (runs.empty()) return limits.consumer_bytes <= limits.memory_bytes;
  MergeLoad all = sum_of(runs);
  std::uint64_t held_bytes = 0;
  for (const HeldLoad& input : held) {
    all += input.load;
    held_bytes += input.memory_bytes;
  }
  const std::size_t count = runs.size() + 1;
  const std::size_t freed_bytes = limits.memory_bytes + held_bytes;
  const double keeping =
      as_real(all.run_weight) * disk_time(runs.size(), count, limits.memory_bytes, limits);
  const double spilling =
      as_real(held_bytes) +
      as_real(all.weight) * disk_time(count, narrow_for_seeks(count, count, freed_bytes, limits),
                                      freed_bytes, limits);
  if (spilling < keeping) return false;
  return runs.size() < rules.most_inputs && fit(all, limits, limits.threads, kGoodSeeks);
}

}  // namespace

MergeLoad& MergeLoad::operator+=(const MergeLoad& other) {
  weight += other.weight;
  shared_bytes += other.shared_bytes;
  thread_bytes += other.thread_bytes;
  window_units += other.window_units;
  longest_record_bytes = std::max(longest_record_bytes, other.longest_record_bytes);
  seek_bytes += other.seek_bytes;
  streams += other.streams;
  pipes += other.pipes;
  files += other.files;
  runs += other.runs;
  run_weight += other.run_weight;
  run_blocks += other.run_blocks;
  return *this;
}

// A search takes about as long as merging a dozen short records.
MergeLoad load_of_batch(const Extent& extent, bool is_packed) {
  const std::uint64_t dozen_bytes =
      12 * extent.weight() / std::max<std::uint64_t>(extent.records, 1);
  return {.weight = extent.weight(),
          .thread_bytes = 256 + (is_packed ? bytes_in_round(extent) : 0),
          .seek_bytes = is_packed ? 6 * kKiB : std::clamp<std::uint64_t>(dozen_bytes, 256, kKiB)};
}

// One block is being merged and one is on its way, and likewise with the indexes.
MergeLoad load_of_run(const RunShape& run, const Order& order, std::size_t block_bytes) {
  constexpr std::size_t kReaderBytes = kKiB;
  // A window holds two long records at once, if the run has two.
  const std::size_t long_bytes = std::min(run.longest_record_bytes, (run.extent.bytes + 1) / 2);
  return {.weight = run.extent.weight(),
          .shared_bytes = 2 * (BlockPool::stride(block_bytes) + run.largest_index_bytes),
          .thread_bytes = kReaderBytes + (run.is_packed ? bytes_in_round(run.extent)
                                                        : Window::fixed_bytes(order, long_bytes)),
          .window_units = run.is_packed ? 0 : Window::units(order),
          .longest_record_bytes = run.longest_record_bytes,
          .seek_bytes = 2 * kKiB + std::min(long_bytes, block_bytes),
          .runs = 1,
          .run_weight = run.extent.weight(),
          .run_blocks = run.blocks};
}

MergeSizing size_merge(const MergeLoad& load, const MergeLimits& limits) {
  const std::uint64_t worthwhile =
      load.streams > 0 ? limits.threads : load.weight / (kLastSeeks * load.seek_bytes + 1);
  for (auto threads =
           static_cast<unsigned>(std::clamp<std::uint64_t>(worthwhile, 1, limits.threads));
       threads > 0; --threads) {
    const bool cuts_streams = load.streams > 0 && threads > 1;
    std::optional<MergeSizing> sizing =
        (cuts_streams ? fit_streams(load, limits, threads) : fit(load, limits, threads));
    if (!sizing) continue;
    adjust_slices(load, limits, *sizing);
    add_read_ahead(load, limits, *sizing);
    return *sizing;
  }
  // Two inputs must be merged, however long their records are.
  return {.window_bytes = Window::kLeastBytes,
          .round_records = limits.round_records,
          .memory_bytes = limits.memory_bytes};
}

MergePlan plan_merge(std::span<const HeldLoad> held, std::span<const MergeLoad> runs,
                     const MergeLimits& limits, const PassRules& rules) {
  const bool competes = rules.held_competes && !held.empty();
  MergePlan plan;
  plan.evicted = evict_beyond(
      held, competes && !may_keep(held, runs, limits, rules) ? 0 : rules.most_held_bytes);
  if (!plan.evicted.empty()) {
    // They would only make one run too many, so they join the pass that is due anyway.
    if (!rules.held_competes && runs.size() >= rules.most_inputs) {
      plan.evicted_with = lightest_runs(runs, runs.size() - rules.most_inputs + 1, limits);
    }
    return plan;
  }
  plan.factor = competes
                    ? std::max<std::size_t>(runs.size() + 1, 2)
                    : narrow_for_seeks(runs.size(), choose_factor(runs, limits, rules.most_inputs),
                                       limits.memory_bytes, limits);
  std::vector<std::uint64_t> weights;
  weights.reserve(runs.size());
  for (const MergeLoad& run : runs) weights.push_back(run.weight);
  plan.steps = parts::plan_merges(weights, plan.factor, rules.is_stable);
  return plan;
}

std::vector<std::size_t> lightest_runs(std::span<const MergeLoad> runs, std::size_t count,
                                       const MergeLimits& limits) {
  std::vector<std::size_t> numbers(runs.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::stable_sort(numbers, {}, [&](std::size_t number) { return runs[number].weight; });
  MergeLoad sum;
  std::size_t taken = 0;
  for (; taken < std::min(count, numbers.size()); ++taken) {
    if (!fit(sum += runs[numbers[taken]], limits, 1) && taken >= 2) break;
  }
  numbers.resize(taken);
  return numbers;
}

}  // namespace spillway
