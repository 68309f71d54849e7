// Outputs are taken to arrive one at a time, and merges to keep up with them.

#include <numeric>

#include "libsort/mapreduce/shuffle/shuffle_plan.h"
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
    if (plan_.merges_on_disk(on_disk_.size())) {
      const std::vector<std::size_t> runs =
          lightest_runs(run_loads(), plan_.factor, plan_.merge_limits());
      write_run(merge("disk", {}, take_numbered(on_disk_, runs)));
    }
  }

  ReduceForecast finish() && {
    while (const auto step = plan_.next_step(held_loads(), run_loads())) {
      write_run(merge(step->trigger, take_numbered(held_, step->held),
                      take_numbered(on_disk_, step->runs)));
    }
    result_.shuffle.kept_memory_bytes = memory_bytes(sum(held_));
    merge("final", held_, on_disk_);
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::vector<HeldLoad> held_loads() const {
    std::vector<HeldLoad> loads;
    loads.reserve(held_.size());
    for (const double records : held_) {
      loads.push_back(
          {load_of_batch({whole(records), whole(records * record_bytes_)}), memory_bytes(records)});
    }
    return loads;
  }

  [[nodiscard]] std::vector<MergeLoad> run_loads() const {
    std::vector<MergeLoad> loads;
    loads.reserve(on_disk_.size());
    for (const double records : on_disk_)
      loads.push_back(forecast_run_load(plan_.engine, profile_, records));
    return loads;
  }

  [[nodiscard]] std::uint64_t memory_bytes(double records) const {
    return whole(records * (record_bytes_ + sizeof(Entry) + profile_.words * sizeof(Word)));
  }

  void merge_held(const char* trigger) {
    if (held_.empty()) return;
    const auto outputs = static_cast<double>(held_.size());
    const double records = merge(trigger, std::exchange(held_, {}), {});
    // Each output has been combined already, so more of them bring fewer new keys.
    const double each = profile_.yields.empty() ? 1 : profile_.yields.back().ring_records;
    write_run(records * profile_.yield(each * outputs) / (outputs * profile_.yield(each)));
  }

  double merge(const char* trigger, const std::vector<double>& in_memory,
               const std::vector<double>& on_disk) {
    const std::size_t runs = on_disk.size();
    const double read = sum(on_disk);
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
