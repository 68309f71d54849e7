#include "libsort/base/errors.h"
#include "libsort/hadoop/key_columns.h"
#include "libsort/merge/run.h"
#include "libsort/sort/merge_sizing.h"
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
  Rehearsal(const Plan& plan, const Profile& profile, std::uint64_t limit)
      : plan_(plan),
        profile_(profile),
        limit_(static_cast<double>(limit)),
        order_(order_with(profile.columns)),
        ring_(plan.collector.ring_bytes, plan.collector.spill_percent,
              plan.collector.record_percent) {
    result_.stats.settings = plan.settings;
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

  EngineForecast finish(std::size_t consumer_bytes) && {
    const bool rewrites =
        !profile_.yields.empty() && !profile_.combines_in_merges && !runs_.empty();
    if (ring_.filling_usage().records > 0 &&
        (rewrites || !can_leave_ring(plan_, runs_, merge_bytes(), consumer_bytes))) {
      spill(SpillTrigger::flush);
      if (ring_.is_spilling()) ring_.release();
    }
    const Usage kept = ring_.filling_usage();
    std::size_t factor = choose_factor(plan_, runs_, merge_bytes(), consumer_bytes);
    if (kept.records > 0) factor = std::max(factor, runs_.size() + 1);
    if (!runs_.empty()) merge(plan_merges_of(runs_, factor, !profile_.is_total), kept);
    if (!plan_.settings.merge_factor && !runs_.empty())
      result_.stats.settings.merge_factor = factor;
    return std::move(result_);
  }

 private:
  struct Origin {
    double ring_records = 0;
    std::size_t depth = 0;
  };

  // Rounded up, so that one record is never less than what many are on average.
  [[nodiscard]] Usage usage(std::uint64_t records) const {
    const auto times = [&](double each) {
      return static_cast<std::uint64_t>(std::ceil(static_cast<double>(records) * each));
    };
    return {records, times(profile_.record_bytes), times(profile_.words)};
  }

  [[nodiscard]] std::uint64_t fitting(const Room& room) const {
    std::uint64_t count = 0;
    for (std::uint64_t step = std::bit_floor(plan_.collector.ring_bytes / sizeof(Entry)); step > 0;
         step /= 2) {
      if (room.holds(usage(count + step))) count += step;
    }
    return count;
  }

  [[nodiscard]] std::size_t merge_bytes() const {
    return minus(plan_.budget_bytes, ring_.used_bytes() + fixed_merge_bytes(plan_));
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
    result_.stats.spills.push_back({records, usage(records).record_bytes, stored, trigger});
  }

  std::uint64_t write_run(double records, const Origin& origin) {
    const Segment segment{
        .end_offset = whole(profile_.stored_bytes(records)),
        .longest_record_bytes = static_cast<std::uint32_t>(profile_.spilled_bytes),
        .extent = {whole(records), whole(profile_.plain_bytes(records))}};
    runs_.push_back(std::make_unique<Run>(schema_, plan_.run, std::vector{segment}));
    origins_.push_back(origin);
    result_.stats.counters["SPILLED_RECORDS"] += segment.extent.records;
    result_.stats.counters["FILE_BYTES_WRITTEN"] += segment.end_offset;
    return segment.end_offset;
  }

  // Readers free what they have passed, so a merge needs little more room than its inputs had.
  void merge(const std::vector<parts::MergeStep>& steps, const Usage& kept) {
    Stats& stats = result_.stats;
    stats.peak_temp_bytes = stats.counters["FILE_BYTES_WRITTEN"];
    for (const parts::MergeStep& step : steps) {
      Extent extent;
      Origin origin;
      for (const std::size_t number : step) {
        extent += runs_[number]->extent();
        origin = {origin.ring_records + origins_[number].ring_records,
                  std::max(origin.depth, origins_[number].depth + 1)};
      }
      const auto records = static_cast<double>(extent.records);
      MergeStats& merged =
          stats.merges.emplace_back(MergeStats{step.size(), extent.bytes, plan_.threads, step});
      result_.passes = origin.depth;
      result_.output_records = records + static_cast<double>(kept.records);
      if (&step != &steps.back()) {
        const double distinct =
            profile_.combines_in_merges ? profile_.yield(origin.ring_records) : records;
        write_run(std::min({records, distinct, limit_}), origin);
      } else if (kept.records > 0) {
        ++merged.inputs;
        merged.bytes += kept.record_bytes;
      }
    }
    stats.counters["FILE_BYTES_READ"] = stats.counters["FILE_BYTES_WRITTEN"];
  }

  const Plan& plan_;
  const Profile& profile_;
  const double limit_;
  const Order order_;
  const Schema schema_{order_};
  Ring ring_;
  SortedInputs runs_;
  std::vector<Origin> origins_;
  EngineForecast result_;
};

}  // namespace

EngineForecast forecast_engine(const Plan& plan, const Profile& profile, double share,
                               std::size_t consumer_bytes, std::uint64_t limit) {
  const double best_bytes = static_cast<double>(limit) * (profile.record_bytes + 2 * sizeof(Entry));
  const bool keeps_only_the_best = best_bytes * static_cast<double>(1 + 2 * profile.columns) <=
                                   static_cast<double>(plan.leaders_bytes);
  Rehearsal rehearsal(plan, profile, limit);
  if (!keeps_only_the_best) rehearsal.collect(whole(share * profile.ring_records));
  return std::move(rehearsal).finish(consumer_bytes);
}

}  // namespace spillway::tune
