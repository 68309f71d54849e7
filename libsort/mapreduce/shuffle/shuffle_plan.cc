#include "libsort/mapreduce/shuffle/shuffle_plan.h"

#include "libsort/base/machine.h"
#include "libsort/mapreduce/task/task_resources.h"

namespace spillway::mapreduce {
namespace {

constexpr std::size_t kLeastWorkingBytes = 8 * kMiB;
constexpr std::size_t kCopierBytes = 640 * kKiB;  // Its threads, cursors, window and transfer.
// Each output is two or three mappings, of which the kernel allows a process 65,530.
constexpr std::size_t kMostOutputsInMemory = 10'000;

std::uint64_t share(std::uint64_t bytes, const JobConf& conf, std::string_view key) {
  return static_cast<std::uint64_t>(static_cast<double>(bytes) * conf.get_double(key));
}

}  // namespace

std::optional<ShuffleStep> ShufflePlan::next_step(std::span<const HeldLoad> held,
                                                  std::span<const MergeLoad> runs) const {
  const MergePlan plan = plan_merge(held, runs, merge_limits(),
                                    {.most_inputs = factor, .most_held_bytes = kept_bytes});
  if (!plan.evicted.empty()) {
    return ShuffleStep{plan.evicted_with.empty() ? "evict" : "pass", plan.evicted,
                       plan.evicted_with};
  }
  if (plan.steps.size() > 1) return ShuffleStep{"pass", {}, plan.steps[0]};
  return std::nullopt;
}

ShufflePlan plan_shuffle(const JobConf& conf) {
  constexpr std::size_t kBesideBytes = kTaskProcessBytes + kLeastWorkingBytes;
  ShufflePlan plan;
  plan.task_bytes = task_memory_bytes(conf, TaskKind::reduce).value_or(kUsualTaskBytes);
  plan.limit_bytes = share(plan.task_bytes, conf, "mapreduce.reduce.shuffle.input.buffer.percent");
  // A smaller task cannot keep within its memory anyway, and keeps its shares as they were set.
  if (plan.task_bytes > kBesideBytes + kLeastWorkingBytes) {
    plan.limit_bytes = std::min(plan.limit_bytes, plan.task_bytes - kBesideBytes);
  }
  // Outputs are mapped half as large again as they are, and threads have their stacks.
  plan.limit_bytes =
      std::min(plan.limit_bytes, address_space_limit_bytes().value_or(UINT64_MAX) / 3);
  plan.most_output_bytes = std::min<std::uint64_t>(
      share(plan.limit_bytes, conf, "mapreduce.reduce.shuffle.memory.limit.percent"), kGiB);
  plan.merge_at_bytes = share(plan.limit_bytes, conf, "mapreduce.reduce.shuffle.merge.percent");
  plan.kept_bytes = share(plan.limit_bytes, conf, "mapreduce.reduce.input.buffer.percent");
  const std::size_t threshold = conf.get_int("mapreduce.reduce.merge.inmem.threshold");
  plan.merge_at_outputs = std::min(threshold == 0 ? SIZE_MAX : threshold, kMostOutputsInMemory);

  Settings settings = engine_settings(conf);
  settings.buffer_bytes.reset();
  settings.memory_bytes = std::max(plan.task_bytes - plan.limit_bytes, kBesideBytes);
  plan.engine = make_plan(settings, {.reserved_bytes = kTaskProcessBytes});

  const Plan& engine = plan.engine;
  const std::size_t writer_bytes = engine.writer_bytes() + engine.codec_bytes;
  const std::size_t copier_bytes = kCopierBytes + writer_bytes;
  // Each copier has temporary files, and a socket or two files.
  const std::size_t most_copiers =
      std::min(engine.budget_bytes / 2 / copier_bytes, spare_descriptors(4096) / 8);
  plan.copiers = std::clamp<std::size_t>(most_copiers, 1,
                                         conf.get_int("mapreduce.reduce.shuffle.parallelcopies"));
  const std::size_t taken_bytes = plan.copiers * copier_bytes + engine.beside_merge_bytes();
  plan.merge_bytes = engine.budget_bytes - std::min(taken_bytes, engine.budget_bytes * 3 / 4);
  const std::size_t input_bytes = 3 * engine.store.block_bytes + 64 * kKiB;
  plan.factor = std::clamp<std::size_t>(plan.merge_bytes / input_bytes, 2,
                                        settings.merge_factor.value_or(SIZE_MAX));
  return plan;
}

}  // namespace spillway::mapreduce
