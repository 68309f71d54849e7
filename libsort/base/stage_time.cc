#include "libsort/base/stage_time.h"

#include <atomic>
#include <chrono>
#include <utility>

#include "libsort/base/machine.h"

namespace spillway {
namespace {

struct StageTotal {
  std::atomic<std::int64_t> cpu_ns = 0;
  std::atomic<std::int64_t> wall_ns = 0;
};

struct ThreadStage {
  std::optional<SortStage> stage;
  std::int64_t cpu_ns = 0;
  std::chrono::steady_clock::time_point since;
};

std::atomic<int> stage_meters = 0;
std::array<StageTotal, kStageNames.size()> stage_totals;
thread_local ThreadStage thread_stage;

// Returns the stage that ends.
std::optional<SortStage> switch_stage(std::optional<SortStage> next) {
  const ThreadStage now{next, thread_cpu_ns(), std::chrono::steady_clock::now()};
  const ThreadStage ended = std::exchange(thread_stage, now);
  if (ended.stage) {
    StageTotal& total = stage_totals[static_cast<std::size_t>(*ended.stage)];
    total.cpu_ns += now.cpu_ns - ended.cpu_ns;
    total.wall_ns += std::chrono::nanoseconds(now.since - ended.since).count();
  }
  return ended.stage;
}

// The others wait only for other threads, whose own stages then hold the cause.
bool waits_for_outsiders(SortStage stage) {
  using enum SortStage;
  return stage != keys && stage != sorting && stage != merging && stage != input_codec &&
         stage != output_codec;
}

std::vector<StageStats> read_stage_totals() {
  std::vector<StageStats> stages;
  for (std::size_t i = 0; i < kStageNames.size(); ++i) {
    const auto cpu_ns = static_cast<double>(stage_totals[i].cpu_ns);
    const double wait_ns = waits_for_outsiders(static_cast<SortStage>(i))
                               ? static_cast<double>(stage_totals[i].wall_ns) - cpu_ns
                               : 0;
    stages.push_back({std::string(kStageNames[i]), cpu_ns / 1e9, wait_ns / 1e9});
  }
  return stages;
}

}  // namespace

StageMeter::StageMeter() : start_(read_stage_totals()) { ++stage_meters; }

StageMeter::~StageMeter() { --stage_meters; }

bool StageMeter::is_on() { return stage_meters.load(std::memory_order_relaxed) > 0; }

std::vector<StageStats> StageMeter::stages() const {
  std::vector<StageStats> stages = read_stage_totals();
  for (std::size_t i = 0; i < stages.size(); ++i) {
    stages[i].cpu_seconds -= start_[i].cpu_seconds;
    stages[i].wait_seconds = std::max(stages[i].wait_seconds - start_[i].wait_seconds, 0.0);
  }
  std::erase_if(stages, [](const StageStats& stage) { return stage.cpu_seconds == 0; });
  return stages;
}

StageTime::StageTime(SortStage stage) {
  if (is_on_) outer_ = switch_stage(stage);
}

StageTime::~StageTime() {
  if (is_on_) switch_stage(outer_);
}

}  // namespace spillway
