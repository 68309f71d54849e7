#include "libsort/task/shuffle/shuffle_merger.h"

namespace spillway::mapreduce {

void ShuffleMerger::merge_arrivals(Inbox& inbox) {
  while (std::optional<MergeInputs> inputs = inbox.await_merge()) {
    const std::uint64_t memory_bytes = inputs->memory_bytes();
    Rewriter* const combiner = inputs->held.empty() ? nullptr : combiner_;
    DiskOutput result = merge(std::move(*inputs), combiner);
    inbox.merged(std::move(result), memory_bytes);
  }
}

std::vector<const SortedInput*> ShuffleMerger::open(const MergeInputs& inputs) {
  std::map<std::size_t, const SortedInput*> by_map;
  batches_.clear();
  for (const HeldOutput& output : inputs.held) {
    by_map[output.map] = &batches_.emplace_back(schema_, output.records.batch());
  }
  for (const DiskOutput& output : inputs.on_disk) by_map[output.map] = output.run.get();
  std::vector<const SortedInput*> sorted;
  sorted.reserve(by_map.size());
  for (const auto& [map, input] : by_map) sorted.push_back(input);
  return sorted;
}

// The inputs' memory and disk space are free when it returns.
DiskOutput ShuffleMerger::merge(MergeInputs inputs, Rewriter* combiner) {
  MergedRun merged = merge_into_run(context_, {.schema = schema_, .rewriter = combiner},
                                    open(inputs), plan_.merge_bytes);
  note(inputs, merged.stats);
  DiskOutput result{SIZE_MAX, std::move(merged.run)};
  for (const HeldOutput& output : inputs.held) result.map = std::min(result.map, output.map);
  for (const DiskOutput& output : inputs.on_disk) {
    result.map = std::min(result.map, output.map);
    output.run->release();
  }
  inputs = {};
  return result;
}

// The smallest go, as in Hadoop, so that the last merge has the fewest inputs.
std::vector<HeldOutput> ShuffleMerger::evict(std::vector<HeldOutput>& held) const {
  std::sort(held.begin(), held.end(), [](const HeldOutput& a, const HeldOutput& b) {
    return std::pair(a.records.memory_bytes(), b.map) > std::pair(b.records.memory_bytes(), a.map);
  });
  auto kept_end = held.begin();
  for (std::uint64_t bytes = 0; kept_end != held.end(); ++kept_end) {
    if ((bytes += kept_end->records.memory_bytes()) > plan_.kept_bytes) break;
  }
  std::vector<HeldOutput> evicted(std::move_iterator{kept_end}, std::move_iterator{held.end()});
  held.erase(kept_end, held.end());
  return evicted;
}

RangeCursor& ShuffleMerger::start_last_merge(MergeInputs rest) {
  std::vector<HeldOutput> evicted = evict(rest.held);
  if (!evicted.empty() && rest.on_disk.size() < plan_.factor) {
    rest.on_disk.push_back(merge({"evict", std::exchange(evicted, {})}, nullptr));
  }
  // Fewer than twice the factor are on disk, so one pass is enough unless records are long.
  const auto is_too_wide = [&] {
    return rest.on_disk.size() > 2 && rest.source_bytes() > plan_.merge_bytes;
  };
  while (!evicted.empty() || rest.on_disk.size() > plan_.factor || is_too_wide()) {
    const std::size_t runs = rest.on_disk.size();
    const std::size_t count =
        is_too_wide() ? std::min(runs - 1, plan_.factor) : runs - plan_.factor + 1;
    MergeInputs pass{"pass", std::exchange(evicted, {}),
                     rest.take_smallest_runs(count, plan_.merge_bytes)};
    rest.on_disk.push_back(merge(std::move(pass), nullptr));
  }
  last_inputs_ = std::move(rest);
  last_inputs_.trigger = "final";
  last_merge_.emplace(MergeRules{schema_}, open(last_inputs_));
  note(last_inputs_,
       {last_inputs_.held.size() + last_inputs_.on_disk.size(), last_merge_->extent().bytes, 1});
  cursor_.emplace(*last_merge_, context_.workspace(0), context_.meter).next_range();
  return *cursor_;
}

void ShuffleMerger::note(const MergeInputs& inputs, const MergeStats& stats) {
  merges_.push_back(stats);
  details_.push_back({inputs.trigger, inputs.held.size(), inputs.on_disk.size(), stats.bytes});
}

void ShuffleMerger::report(ShuffleStats& shuffle, Stats& sort) const {
  shuffle.merges = details_;
  shuffle.kept_memory_bytes = last_inputs_.memory_bytes();
  sort.merges = merges_;
}

}  // namespace spillway::mapreduce
