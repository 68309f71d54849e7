// Outputs are taken to arrive one at a time, and merges to keep up with them.

#include <numeric>

#include "libsort/task/shuffle/shuffle_plan.h"
#include "libsort/tune/forecast.h"

namespace spillway::tune {
namespace {

double sum(const std::vector<double>& amounts) {
  return std::accumulate(amounts.begin(), amounts.end(), 0.0);
}

// Outputs and runs are numbers of records.
class ShuffleRehearsal {
 public:
  ShuffleRehearsal(const mapreduce::JobConf& conf, const Profile& profile)
      : plan_(mapreduce::plan_shuffle(conf)),
        profile_(profile),
        record_bytes_(profile.spilled_bytes - profile.layout_bytes + sizeof(std::uint32_t)) {
    result_.shuffle = {.memory_limit_bytes = plan_.limit_bytes, .copiers = plan_.copiers};
  }

  void fetch(double records) {
    mapreduce::ShuffleStats& shuffle = result_.shuffle;
    if (plan_.suits_memory(whole(records * (record_bytes_ - 1)))) {
      ++shuffle.outputs_to_memory;
      if (memory_bytes(sum(held_) + records) > plan_.limit_bytes) merge_held("stall");
      held_.push_back(records);
      shuffle.peak_memory_bytes = std::max(shuffle.peak_memory_bytes, memory_bytes(sum(held_)));
      if (const char* const trigger =
              plan_.memory_trigger(memory_bytes(sum(held_)), held_.size())) {
        merge_held(trigger);
      }
    } else {
      ++shuffle.outputs_to_disk;
      write_run(records);
    }
    if (plan_.merges_on_disk(on_disk_.size())) write_run(merge("disk", {}, plan_.factor));
  }

  ReduceForecast finish() && {
    std::vector<double> evicted;
    for (; memory_bytes(sum(held_)) > plan_.kept_bytes; held_.pop_back())
      evicted.push_back(held_.back());
    if (!evicted.empty() && on_disk_.size() < plan_.factor) {
      write_run(merge("evict", evicted, 0));
    } else if (!evicted.empty() || on_disk_.size() > plan_.factor) {
      write_run(merge("pass", evicted, on_disk_.size() - plan_.factor + 1));
    }
    result_.shuffle.kept_memory_bytes = memory_bytes(sum(held_));
    merge("final", held_, on_disk_.size());
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::uint64_t memory_bytes(double records) const {
    return whole(records * (record_bytes_ + sizeof(Entry) + profile_.words * sizeof(Word)));
  }

  void merge_held(const char* trigger) {
    if (held_.empty()) return;
    const auto outputs = static_cast<double>(held_.size());
    const double records = merge(trigger, std::exchange(held_, {}), 0);
    // Each output has been combined already, so more of them bring fewer new keys.
    const double each = profile_.yields.empty() ? 1 : profile_.yields.back().ring_records;
    write_run(records * profile_.yield(each * outputs) / (outputs * profile_.yield(each)));
  }

  // Takes those in memory, and the smallest runs.
  double merge(const char* trigger, const std::vector<double>& in_memory, std::size_t runs) {
    std::sort(on_disk_.begin(), on_disk_.end(), std::greater<>());
    double read = 0;
    for (std::size_t i = 0; i < runs; ++i, on_disk_.pop_back()) read += on_disk_.back();
    result_.stats.counters["FILE_BYTES_READ"] += whole(profile_.stored_bytes(read));
    const std::uint64_t bytes = whole((read + sum(in_memory)) * record_bytes_);
    result_.stats.merges.push_back({in_memory.size() + runs, bytes, plan_.engine.threads});
    result_.shuffle.merges.push_back({trigger, in_memory.size(), runs, bytes});
    return read + sum(in_memory);
  }

  void write_run(double records) {
    Stats& stats = result_.stats;
    on_disk_.push_back(records);
    stats.counters["SPILLED_RECORDS"] += whole(records);
    stats.counters["FILE_BYTES_WRITTEN"] += whole(profile_.stored_bytes(records));
    stats.peak_temp_bytes =
        std::max(stats.peak_temp_bytes, whole(profile_.stored_bytes(sum(on_disk_))));
  }

  const mapreduce::ShufflePlan plan_;
  const Profile& profile_;
  const double record_bytes_;  // A reduce keeps no partition.
  std::vector<double> held_;
  std::vector<double> on_disk_;
  ReduceForecast result_;
};

}  // namespace

ReduceForecast forecast_reduce(const mapreduce::JobConf& conf, const Profile& profile,
                               const std::vector<double>& records_by_map) {
  ShuffleRehearsal rehearsal(conf, profile);
  for (const double records : records_by_map) rehearsal.fetch(records);
  return std::move(rehearsal).finish();
}

}  // namespace spillway::tune
