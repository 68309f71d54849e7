#include "libsort/sort/merge_sizing.h"

#include "libsort/spill/run_writer.h"

namespace spillway {

std::size_t fixed_merge_bytes(const Plan& plan) {
  return 2 * plan.sample_bytes + plan.threads * (plan.codec_bytes + kThreadBytes);
}

bool can_leave_ring(const Plan& plan, const SortedInputs& runs, std::size_t memory_bytes,
                    std::size_t consumer_bytes) {
  if (runs.empty()) return consumer_bytes <= memory_bytes;
  std::size_t thread_bytes = consumer_bytes;
  for (const auto& run : runs) thread_bytes += run->source_bytes();
  return runs.size() < plan.settings.merge_factor.value_or(SIZE_MAX) &&
         thread_bytes * plan.threads <= memory_bytes;
}

// As many inputs as the memory of two threads holds: a wider merge on fewer threads beats another
// pass on all of them.
std::size_t choose_factor(const Plan& plan, const SortedInputs& inputs, std::size_t memory_bytes,
                          std::size_t consumer_bytes, std::size_t most) {
  const std::size_t memory = minus(memory_bytes / std::min(plan.threads, 2U),
                                   std::max(consumer_bytes, RunWriter::memory_bytes(plan.run)));
  std::size_t one_pass_bytes = 0;
  std::vector<std::size_t> costs;
  for (const auto& input : inputs) {
    one_pass_bytes += input->source_bytes();
    // The run that it becomes part of may need room for one more long record.
    costs.push_back(input->source_bytes() + input->seek_cost_bytes().value_or(0));
  }
  std::sort(costs.begin(), costs.end(), std::greater<>());
  std::size_t factor = costs.size();
  most = std::min(most, plan.settings.merge_factor.value_or(SIZE_MAX));
  if (one_pass_bytes > memory || factor > most) {
    const std::size_t least_cost = (plan.run.io_depth + 2) * plan.run.block_bytes;
    std::size_t bytes = 0;
    for (factor = 0; factor < costs.size(); ++factor) {
      if ((bytes += std::max(costs[factor], least_cost)) > memory) break;
    }
  }
  return std::max<std::size_t>(std::min(factor, most), 2);
}

std::vector<parts::MergeStep> plan_merges_of(const SortedInputs& inputs, std::size_t factor,
                                             bool stable) {
  std::vector<std::uint64_t> sizes;
  sizes.reserve(inputs.size());
  for (const auto& input : inputs) sizes.push_back(input->extent().weight());
  return parts::plan_merges(sizes, factor, stable);
}

}  // namespace spillway
