#include "libsort/tune/profile.h"

#include <cmath>

#include "libsort/io/temp_directories.h"
#include "libsort/mapreduce/job/input_files.h"
#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/input_formats.h"
#include "libsort/mapreduce/task/map_sort.h"
#include "libsort/mapreduce/task/partitioners.h"
#include "libsort/mapreduce/task/task_resources.h"
#include "libsort/mapreduce/task/user_code.h"
#include "libsort/query/file_sort.h"
#include "libsort/tune/sampled_work.h"

namespace spillway::tune {
namespace {

using namespace mapreduce;

double ratio(std::uint64_t a, std::uint64_t b) {
  return b == 0 ? 0 : static_cast<double>(a) / static_cast<double>(b);
}

// The same chunks and codec, and a ring that holds any sample. It takes memory only as it fills.
Plan for_sampling(Plan plan) {
  plan.threads = 1;
  plan.collector.ring_bytes = 8 * kGiB;
  plan.collector.spill_percent = 1;
  plan.collector.record_percent.reset();
  plan.direct_read_depth = 0;
  StoreOptions& store = plan.store;
  store.directories = plan.settings.temp_directories = {default_temp_directory()};
  store.emulated_disks.clear();
  store.expected_bytes = 0;
  store.is_always_direct = store.may_bypass_cache = false;
  return plan;
}

struct Spills {
  std::uint64_t count = 0;
  std::uint64_t ring_records = 0;
  Extent extent;
  std::uint64_t stored_bytes = 0;
};

void add_run(Context& context, const MergeRules& rules, std::span<const Batch> batches,
             Spills& spills) {
  const std::unique_ptr<Run> run =
      merge_into_run(context, rules, BatchInputs(rules.schema, batches).list(), SIZE_MAX).run;
  spills.extent += run->extent();
  const std::uint64_t stored_bytes = minus(run->stored_bytes(), kSegmentPaddingBytes);
  spills.stored_bytes += stored_bytes < kSegmentPaddingBytes
                             ? std::min(stored_bytes, run->extent().weight())
                             : stored_bytes;
  run->release();
}

// Makes a few runs of `size` batches each, from all over the sample.
Spills try_spills(Context& context, const MergeRules& rules, std::span<const Batch> batches,
                  std::size_t size) {
  constexpr std::size_t kMostSampledSpills = 16;
  Spills spills;
  for (std::size_t first = 0; first + size <= batches.size();
       first += std::max(size, batches.size() / kMostSampledSpills)) {
    const std::span<const Batch> part = batches.subspan(first, size);
    std::array<std::vector<Batch>, 2> layouts;  // Each gets a run of its own.
    for (const Batch& batch : part) {
      spills.ring_records += batch.size;
      layouts.at(batch.packing != nullptr ? 1 : 0).push_back(batch);
    }
    ++spills.count;
    for (const std::vector<Batch>& layout : layouts) {
      if (!layout.empty()) add_run(context, rules, layout, spills);
    }
  }
  return spills;
}

Profile::Compression try_codec(Plan plan, std::uint8_t codec_id, const MergeRules& rules,
                               std::span<const Batch> batches, const Spills& plain) {
  plan.store.codec_id = codec_id;
  Context context(std::move(plan), {});
  const StageMeter meter;
  const Spills spills = try_spills(context, rules, batches, batches.size());
  double seconds = 0;
  for (const StageStats& stage : meter.stages())
    seconds += stage.name == "spill codec" ? stage.cpu_seconds : 0;
  return {codec_id, ratio(spills.stored_bytes, plain.stored_bytes),
          seconds / static_cast<double>(plain.stored_bytes + 1)};
}

// `engine` holds the sample, of which the input is `scale` times as much.
void measure_ring(Context& context, Engine& engine, double scale, Profile& profile) {
  engine.adder().flush();
  engine.collector().finish();
  const MergeRules& rules = engine.rules();
  const std::vector<Batch>& batches = engine.collector().batches();
  Usage usage;
  Extent extent;
  for (const Batch& batch : batches) {
    extent += batch.extent();
    usage = usage + (batch.packing != nullptr
                         ? Usage{batch.size, batch.size * batch.packing->width(), 0, batch.size}
                         : Usage{batch.size, batch.extent().bytes, batch.end()[-1].words_end});
  }
  profile.ring_records = scale * static_cast<double>(usage.records);
  profile.sampled_ring_records = static_cast<double>(usage.records);
  profile.record_bytes = ratio(extent.bytes, extent.records);
  profile.held_bytes = ratio(usage.record_bytes, usage.records);
  profile.packed_share = ratio(usage.packed_records, usage.records);
  profile.words = ratio(usage.words, usage.records);
  profile.columns = rules.schema.order.max_encoded_words() / kMaxColumnWords;
  profile.is_total = rules.schema.is_total();
  profile.combines_in_merges = rules.combiner != nullptr;

  const bool combines = profile.combines_in_merges || rules.rewriter != nullptr;
  for (const std::size_t parts : {64, 16, 4, 2, 1}) {
    if (parts > batches.size()) continue;
    const Spills spills = try_spills(context, rules, batches, batches.size() / parts);
    const double records = ratio(spills.extent.records, spills.count);
    if (combines) profile.yields.push_back({ratio(spills.ring_records, spills.count), records});
    profile.spilled_bytes = ratio(spills.extent.bytes, spills.extent.records);
    profile.densities.push_back(
        {records, profile.spilled_bytes, ratio(spills.stored_bytes, spills.extent.records)});
    const StoreOptions& store = context.plan.store;
    if (parts > 1 || !context.plan.waits_for_disk || store.fast_codec_id == 0) continue;
    profile.choices = {try_codec(context.plan, store.fast_codec_id, rules, batches, spills),
                       try_codec(context.plan, store.strong_codec_id, rules, batches, spills)};
  }
}

// A sort drops the repeats of what it has seen. What it keeps grows by a power law, as distinct
// keys do, until its cache is full and starts over. `batches` are from the sample.
double records_past_cache(const Plan& plan, std::span<const Batch> batches, double scale) {
  const auto records_in = [](std::span<const Batch> some) {
    double records = 0;
    for (const Batch& batch : some) records += static_cast<double>(batch.size);
    return records;
  };
  const double kept = records_in(batches);
  const std::size_t half = batches.size() / 2;
  const double power = std::clamp(
      std::log(kept / records_in(batches.first(half))) / std::log(ratio(batches.size(), half)),
      0.01, 1.0);
  const auto capacity =
      static_cast<double>(RepeatCache::most_records(plan.threads * plan.collector.cache_bytes));
  const double samples_to_fill = std::pow(std::max(capacity / kept, 1.0), 1 / power);
  const double samples = std::min(scale, samples_to_fill);
  return scale * kept * std::pow(samples, power - 1);
}

Profile measure_sort(const Workload& workload, std::optional<std::uint64_t> input_bytes) {
  SortRequest request = workload.sort;
  request.merge_only = false;
  request.machine = workload.machine;
  const std::vector<InputFile> files = survey(request);
  const Plan plan =
      plan_sort(request, input_bytes ? std::vector<InputFile>{{.size_bytes = input_bytes}} : files);
  // A sample shows little of how keys repeat, so it is larger where that decides.
  const bool combines =
      request.records.unique || request.records.result.count || request.records.summarises();
  const SampledSort sample(request, plan.collector.ring_bytes,
                           combines ? 4 * kSampleBytes : kSampleBytes);
  request = sample.request;
  if (!request.records.limits_groups()) request.records.result.limit = UINT64_MAX;
  const std::vector<InputFile> sampled = survey(request);
  FileSort sort(request, sampled, for_sampling(plan));
  sort.collect(plain_bytes(files));

  const std::uint64_t total_bytes = input_bytes.value_or(sample.total_bytes);
  const double scale = ratio(total_bytes, sample.bytes);
  Profile profile{total_bytes, sample.bytes, input_bytes.has_value(),
                  scale * static_cast<double>(sort.context().meter.input_records)};
  measure_ring(sort.context(), sort.engine(), scale, profile);
  const std::vector<Batch>& batches = sort.engine().collector().batches();
  if (request.records.unique && batches.size() > 1 && profile.packed_share == 0) {
    profile.ring_records =
        std::min(records_past_cache(plan, batches, scale), profile.input_records);
  }
  return profile;
}

Profile measure_map(const Workload& workload, std::optional<std::uint64_t> input_bytes) {
  JobConf conf = workload.conf;
  const std::vector<Split> files = list_input_files(conf).files;
  const auto first =
      std::find_if(files.begin(), files.end(), [](const Split& file) { return file.length > 0; });
  if (first == files.end() || conf.get_int("mapreduce.job.reduces") == 0) return {};
  impose(conf, "mapreduce.map.input.file", first->path);
  const TaskOptions options;
  Reporter reporter(conf, options);
  TaskScope scope(conf, reporter, options);
  const Input opened = open_input(scope, *first);
  const DataTypes input_types = resolve(opened.format->types());
  const DataTypes types = map_output_types(scope, input_types);
  MapSample sample = sample_for_map(scope, files, opened.name);
  sample.total_bytes = input_bytes.value_or(sample.total_bytes);

  Context context = make_context(
      for_sampling(plan_map_task(conf, sample.total_bytes, workload.machine)), conf, reporter);
  MapSort sort(scope, types, context, repeat_table_bytes(conf, sample.total_bytes));
  struct Feed final : Output {
    void emit(std::string_view key, std::string_view value) override {
      ++records;
      mapper->map(key, value, *target);
    }
    std::unique_ptr<Mapper> mapper;
    Output* target = nullptr;
    std::uint64_t records = 0;
  } feed;
  feed.mapper = make_mapper(scope, input_types, types, opened.name == "text");
  feed.target = &sort;
  for (const Split& split : sample.splits) open_input(scope, split).format->read(feed);
  feed.mapper->finish(sort);
  sort.end_input();

  const double scale = ratio(sample.total_bytes, sample.bytes);
  Profile profile{sample.total_bytes, sample.bytes, input_bytes.has_value(),
                  scale * static_cast<double>(feed.records)};
  profile.layout_bytes = static_cast<double>(PairLayout(sort.partitions()).record_bytes("", ""));
  measure_ring(context, sort.engine(), scale, profile);
  return profile;
}

double interpolate(const std::vector<Profile::Density>& densities, double Profile::Density::*field,
                   double records) {
  if (densities.empty()) return 0;
  const auto above = std::find_if(densities.begin(), densities.end() - 1,
                                  [&](const auto& it) { return it.records >= records; });
  if (above == densities.begin() || records >= above->records || above[-1].records == 0)
    return (*above).*field;
  const double way =
      std::log(records / above[-1].records) / std::log(above->records / above[-1].records);
  return std::lerp(above[-1].*field, (*above).*field, way);
}

}  // namespace

double Profile::yield(double records) const {
  if (yields.empty() || records <= 0) return records;
  if (yields.size() == 1) return records * yields[0].records / yields[0].ring_records;
  const auto above = std::find_if(yields.begin() + 1, yields.end() - 1,
                                  [&](const Yield& it) { return it.ring_records >= records; });
  const Yield& below = above[-1];
  if (below.records == 0 || above->records == 0) return above->records;
  const double power =
      std::log(above->records / below.records) / std::log(above->ring_records / below.ring_records);
  const double grown =
      above->records * std::pow(records / above->ring_records, std::clamp(power, 0.0, 1.0));
  return std::min(grown, std::max(records, records * above->records / above->ring_records));
}

double Profile::plain_bytes(double records) const {
  return records * interpolate(densities, &Density::plain_bytes, records);
}

double Profile::stored_bytes(double records) const {
  return records * chosen.share * interpolate(densities, &Density::stored_bytes, records);
}

Profile measure_profile(const Workload& workload, std::optional<std::uint64_t> input_bytes) {
  return workload.kind == Kind::sort ? measure_sort(workload, input_bytes)
                                     : measure_map(workload, input_bytes);
}

Profile assume_profile(const Workload& workload, std::uint64_t records, std::uint64_t bytes) {
  constexpr double kWordsOfAColumn = 2;
  constexpr double kRunOverheadBytes = 2;
  const auto count = static_cast<double>(records);
  Profile profile{
      .input_bytes = bytes, .is_hypothetical = true, .input_records = count, .ring_records = count};
  const RecordOptions& options = workload.sort.records;
  if (workload.kind == Kind::sort) {
    const bool is_fixed = options.record_bytes != 0;
    const Order order = is_fixed || options.is_table() ? Order() : compile(options.ordering);
    profile.record_bytes = std::max(ratio(bytes, records) - (is_fixed ? 0 : 1), 0.0);
    profile.columns = order.max_encoded_words() / kMaxColumnWords + options.table.columns.size();
    profile.is_total = order.is_total();
  } else {
    const auto partitions =
        static_cast<std::uint32_t>(workload.conf.get_int("mapreduce.job.reduces"));
    profile.layout_bytes =
        static_cast<double>(PairLayout(std::max(partitions, 1U)).record_bytes("", ""));
    profile.record_bytes = ratio(bytes, records) + profile.layout_bytes;
    profile.is_total = false;
  }
  profile.words = kWordsOfAColumn * static_cast<double>(profile.columns);
  profile.held_bytes = profile.spilled_bytes = profile.record_bytes;
  profile.densities = {{count, profile.record_bytes, profile.record_bytes + kRunOverheadBytes}};
  // Whether lines are plain integers cannot be told without reading them.
  const std::optional<Packing> packing =
      workload.kind == Kind::sort ? packing_of(options) : std::nullopt;
  if (packing && packing->form() == Packing::Form::verbatim &&
      !workload.sort.settings.record_percent) {
    profile.packed_share = 1;
    profile.densities[0].stored_bytes = profile.record_bytes;
  }
  return profile;
}

}  // namespace spillway::tune
