#include "libsort/base/errors.h"
#include "libsort/engine/top_records.h"
#include "libsort/formats/hadoop/key_columns.h"
#include "libsort/tune/forecast.h"

namespace spillway::tune {
namespace {

constexpr std::size_t kMostSpills = 1'000'000;

// Only its number of columns is ever looked at.
Order order_with(std::size_t column_count) {
  Columns columns;
  while (columns.size() < column_count)
    columns.push_back(std::move(columns_of_type(DataType("int"))[0]));
  return {std::move(columns), {}};
}

class Rehearsal {
 public:
  Rehearsal(const Plan& plan, const Profile& profile, const EngineTask& task)
      : plan_(plan),
        profile_(profile),
        task_(task),
        limit_(static_cast<double>(task.limit)),
        ring_(plan.collector.ring_bytes, plan.collector.spill_percent,
              plan.collector.record_percent) {
    result_.stats.settings = plan.settings;
    result_.work.plan = plan;
  }

  // With one thread a spill runs only once the ring is full. With more it is taken to keep up.
  void collect(std::uint64_t records) {
    const Usage one = usage(1);
    for (std::uint64_t left = records; left > 0;) {
      if (result_.stats.spills.size() > kMostSpills) {
        throw Error(ErrorCode::limit, "that would be over a million spills; give it more memory");
      }
      if (!ring_.could_hold(one)) {
        add_run(1, SpillTrigger::oversize);
        --left;
        continue;
      }
      if (const std::optional<SpillTrigger> trigger = ring_.spill_due(one)) {
        // A real ring holds many batches, whose overhead fills it before a threshold of 100%.
        const bool is_full =
            *trigger == SpillTrigger::threshold && plan_.collector.spill_percent >= 1;
        spill(is_full ? SpillTrigger::full : *trigger);
      }
      const std::uint64_t count = std::min(left, fitting(ring_.room(one)));
      if (count > 0) {
        ring_.account(usage(count));
        left -= count;
        continue;
      }
      if (!ring_.is_spilling()) spill(SpillTrigger::full);
      if (ring_.is_spilling()) ring_.release();
    }
    if (ring_.is_spilling()) ring_.release();
  }

  EngineForecast finish() && {
    MergePlan plan = ask_policy();
    if (!plan.evicted.empty()) {
      spill(SpillTrigger::flush);
      if (ring_.is_spilling()) ring_.release();
      plan = ask_policy();
    }
    const auto held = static_cast<double>(ring_.filling_usage().records);
    result_.work.last_merge = {.records = held, .held_records = held, .threads = plan_.threads};
    if (!runs_.empty()) merge(plan.steps, ring_.filling_usage());
    if (!plan_.settings.merge_factor && !runs_.empty())
      result_.stats.settings.merge_factor = plan.factor;
    return std::move(result_);
  }

  EngineForecast merge_files(const std::vector<double>& shares, const MergePlan& passes) && {
    for (const double share : shares) {
      const double records = share * profile_.input_records;
      runs_.push_back({whole(records), whole(share * static_cast<double>(profile_.input_bytes))});
      origins_.push_back({records});
      loads_.push_back({.weight = runs_.back().weight()});
    }
    merge(passes.steps, {});
    Stats& stats = result_.stats;
    stats.peak_temp_bytes = std::min(stats.counters["FILE_BYTES_WRITTEN"],
                                     whole(profile_.stored_bytes(profile_.input_records)));
    stats.settings.merge_factor = stats.settings.merge_factor.value_or(passes.factor);
    return std::move(result_);
  }

 private:
  struct Origin {
    double ring_records = 0;
    std::size_t depth = 0;
    double stored_bytes = 0;
  };

  // Rounded up, so that one record is never less than what many are on average.
  [[nodiscard]] Usage usage(std::uint64_t records) const {
    const auto times = [&](double each) {
      return static_cast<std::uint64_t>(std::ceil(static_cast<double>(records) * each));
    };
    const auto packed =
        static_cast<std::uint64_t>(static_cast<double>(records) * profile_.packed_share);
    return {records, times(profile_.held_bytes), times(profile_.words), packed};
  }

  [[nodiscard]] Extent extent_of(std::uint64_t records) const {
    return {records, static_cast<std::uint64_t>(
                         std::ceil(static_cast<double>(records) * profile_.record_bytes))};
  }

  [[nodiscard]] std::uint64_t fitting(const Room& room) const {
    std::uint64_t count = 0;
    for (std::uint64_t step = std::bit_floor(plan_.collector.ring_bytes); step > 0; step /= 2) {
      if (room.holds(usage(count + step))) count += step;
    }
    return count;
  }

  [[nodiscard]] std::vector<HeldLoad> held_loads() const {
    const Extent extent = extent_of(ring_.filling_usage().records);
    if (extent.records == 0) return {};
    return {{load_of_batch(extent, profile_.is_packed()), extent.weight()}};
  }

  [[nodiscard]] std::size_t held_bytes() const {
    return ring_.used_bytes() + plan_.beside_merge_bytes();
  }

  [[nodiscard]] MergeLimits merge_limits() const {
    MergeLimits limits = plan_.merge_limits(
        minus(task_.merge_bytes.value_or(plan_.budget_bytes), held_bytes()),
        std::max(task_.consumer_bytes, runs_.empty() ? 0 : plan_.writer_bytes()));
    limits.pace = forecast_pace(plan_, task_.disks);
    return limits;
  }

  [[nodiscard]] MergePlan ask_policy() const {
    PassRules rules = plan_.pass_rules(!profile_.is_total);
    const bool rewrites = !profile_.yields.empty() && !profile_.combines_in_merges;
    if ((rewrites && !runs_.empty()) || held_bytes() > task_.merge_bytes.value_or(SIZE_MAX))
      rules.most_held_bytes = 0;
    return plan_merge(held_loads(), loads_, merge_limits(), rules);
  }

  void spill(SpillTrigger trigger) {
    const std::uint64_t records = ring_.filling_usage().records;
    ring_.seal();
    if (plan_.threads > 1) ring_.release();
    add_run(records, trigger);
  }

  void add_run(std::uint64_t records, SpillTrigger trigger) {
    const auto ring_records = static_cast<double>(records);
    const std::uint64_t stored =
        write_run(std::min(profile_.yield(ring_records), limit_), {ring_records});
    result_.stats.spills.push_back({records, extent_of(records).bytes, stored, trigger});
    EngineWork& work = result_.work;
    ++work.spills;
    work.spilled_records += ring_records;
    work.spilled_bytes += static_cast<double>(stored);
  }

  // Threads write a run in slices, which shrink as SliceCutter's do. Each is a padded segment.
  [[nodiscard]] std::uint64_t segments_of(double ring_records) const {
    const Extent extent{whole(ring_records), whole(ring_records * profile_.record_bytes)};
    MergeLoad load = load_of_batch(extent);
    load.seek_bytes *= std::min<std::uint64_t>(extent.bytes, plan_.collector.ring_bytes) /
                           plan_.collector.chunk_bytes +
                       1;
    const MergeSizing sizing = size_merge(load, plan_.merge_limits(SIZE_MAX, plan_.writer_bytes()));
    if (sizing.threads == 1) return 1;
    std::uint64_t count = 0;
    for (std::uint64_t left = load.weight; left > 0; ++count) {
      left = minus(left, sizing.next_slice_weight(left));
    }
    return count;
  }

  std::uint64_t write_run(double records, const Origin& origin) {
    const std::uint64_t stored_bytes = whole(profile_.stored_bytes(records)) +
                                       segments_of(origin.ring_records) * kSegmentPaddingBytes;
    runs_.push_back({whole(records), whole(profile_.plain_bytes(records))});
    loads_.push_back(forecast_run_load(plan_, profile_, records));
    origins_.push_back({origin.ring_records, origin.depth, static_cast<double>(stored_bytes)});
    result_.work.block_bytes =
        static_cast<double>(stored_bytes) / static_cast<double>(loads_.back().run_blocks);
    result_.stats.counters["SPILLED_RECORDS"] += whole(records);
    result_.stats.counters["FILE_BYTES_WRITTEN"] += stored_bytes;
    return stored_bytes;
  }

  // Readers free what they have passed, so a merge needs little more room than its inputs had.
  void merge(const std::vector<parts::MergeStep>& steps, const Usage& kept) {
    Stats& stats = result_.stats;
    stats.peak_temp_bytes = stats.counters["FILE_BYTES_WRITTEN"];
    for (const parts::MergeStep& step : steps) {
      Extent extent;
      Origin origin;
      MergeLoad load;
      for (const std::size_t number : step) {
        extent += runs_[number];
        load += loads_[number];
        origin = {origin.ring_records + origins_[number].ring_records,
                  std::max(origin.depth, origins_[number].depth + 1),
                  origin.stored_bytes + origins_[number].stored_bytes};
      }
      const auto records = static_cast<double>(extent.records);
      const MergeSizing sizing = size_merge(load, merge_limits());
      MergeWork work{
          .records = records,
          .read_bytes = origin.stored_bytes,
          .runs = load.runs,
          .threads = sizing.threads,
          .blocks_in_memory = std::max(sizing.pool_blocks, 2 * load.runs) + sizing.ahead_blocks};
      MergeStats& merged =
          stats.merges.emplace_back(MergeStats{step.size(), extent.bytes, sizing.threads, step});
      result_.passes = origin.depth;
      result_.output_records = records + static_cast<double>(kept.records);
      if (&step != &steps.back()) {
        const double distinct =
            profile_.combines_in_merges ? profile_.yield(origin.ring_records) : records;
        work.written_bytes =
            static_cast<double>(write_run(std::min({records, distinct, limit_}), origin));
        result_.work.passes.push_back(work);
        continue;
      }
      merged.inputs += kept.records > 0 ? 1 : 0;
      merged.bytes += extent_of(kept.records).bytes;
      work.records += work.held_records = static_cast<double>(kept.records);
      result_.work.last_merge = work;
    }
    stats.counters["FILE_BYTES_READ"] = stats.counters["FILE_BYTES_WRITTEN"];
  }

  const Plan& plan_;
  const Profile& profile_;
  const EngineTask& task_;
  const double limit_;
  Ring ring_;
  std::vector<Extent> runs_;
  std::vector<MergeLoad> loads_;
  std::vector<Origin> origins_;
  EngineForecast result_;
};

}  // namespace

MergeLoad forecast_run_load(const Plan& plan, const Profile& profile, double records) {
  const std::size_t block_bytes = plan.store.block_bytes;
  // A block is full when its records are, whatever a codec then makes of it.
  const double filling_bytes = profile.is_packed() ? records * profile.held_bytes
                               : plan.store.codec_id != 0
                                   ? profile.plain_bytes(records)
                                   : profile.stored_bytes(records) / profile.chosen.share;
  return load_of_run({.extent = {whole(records), whole(profile.plain_bytes(records))},
                      .blocks = whole(filling_bytes) / block_bytes + 1,
                      .longest_record_bytes = whole(profile.spilled_bytes),
                      .largest_index_bytes = kDirectAlignment,
                      .is_packed = profile.is_packed()},
                     order_with(profile.columns), block_bytes);
}

std::optional<DevicePace> forecast_pace(const Plan& plan, std::span<const DiskModel> disks) {
  if (!plan.waits_for_disk || !plan.store.may_use_ring || disks.empty()) return std::nullopt;
  DevicePace all;
  for (const DiskModel& disk : disks) {
    all.add(DevicePace::of(disk.read_bytes_per_second, disk.latency_seconds + disk.seek_seconds,
                           disk.seek_seconds,
                           plan.store.write_behind_blocks * plan.store.block_bytes));
  }
  return all;
}

EngineForecast forecast_merge(const Plan& plan, const Profile& profile,
                              const std::vector<double>& shares, const MergePlan& passes,
                              const EngineTask& task) {
  return Rehearsal(plan, profile, task).merge_files(shares, passes);
}

EngineForecast forecast_engine(const Plan& plan, const Profile& profile, const EngineTask& task) {
  const std::uint64_t limit = task.limit;
  const bool keeps_only_the_best =
      limit <= plan.top_bytes &&
      TopRecords::fit({limit, whole(static_cast<double>(limit) * profile.record_bytes)},
                      profile.columns, plan.top_bytes);
  Rehearsal rehearsal(plan, profile, task);
  if (!keeps_only_the_best) rehearsal.collect(whole(task.share * profile.ring_records));
  return std::move(rehearsal).finish();
}

}  // namespace spillway::tune
