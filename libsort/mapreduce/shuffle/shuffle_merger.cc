#include "libsort/mapreduce/shuffle/shuffle_merger.h"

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

RecordsAhead& ShuffleMerger::start_last_merge(MergeInputs rest) {
  std::ranges::sort(rest.held, {},
                    &HeldOutput::map);  // So that the order of arrival does not count.
  for (;;) {
    std::vector<HeldLoad> held;
    held.reserve(rest.held.size());
    for (const HeldOutput& output : rest.held) {
      held.push_back(
          {load_of_batch(output.records.batch().extent()), output.records.memory_bytes()});
    }
    const std::optional<ShuffleStep> step = plan_.next_step(held, rest.run_loads());
    if (!step) break;
    DiskOutput merged = merge(rest.take(step->trigger, step->held, step->runs), nullptr);
    rest.on_disk.push_back(std::move(merged));
  }
  last_inputs_ = std::move(rest);
  last_inputs_.trigger = "final";
  context_.store.pool().trim();
  last_merge_.emplace(MergeRules{.schema = schema_, .keeps_keys_whole = true}, open(last_inputs_));
  ahead_.emplace(context_, *last_merge_, plan_.merge_bytes);
  note(last_inputs_, {last_inputs_.held.size() + last_inputs_.on_disk.size(),
                      last_merge_->extent().bytes, ahead_->slices().threads()});
  return *ahead_;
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
