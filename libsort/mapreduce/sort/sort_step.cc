#include "libsort/mapreduce/sort/sort_step.h"

#include "libsort/io/file_sink.h"
#include "libsort/mapreduce/job/planning.h"

namespace spillway::mapreduce {
namespace {

constexpr double kProgressSeconds = 0.1;

// Two ranges both fetch the block in which they meet, so a map should have several for each.
std::size_t block_bytes_for(const SortRequest& request, const Plan& plan,
                            std::uint64_t bytes_per_fetch) {
  return request.settings.spill_block_bytes.value_or(std::min<std::uint64_t>(
      plan.store.block_bytes, std::max(std::bit_floor(bytes_per_fetch / 8), 32 * kKiB)));
}

// For messages. The cuts of a binary format are no offsets.
Split stretch_of(const InputFile& file, const InputPart& part) {
  const bool has_offsets = file.view == nullptr || !file.view->is_binary;
  const std::uint64_t start = has_offsets ? part.begin.stored : 0;
  return {std::string(file.path), start,
          (has_offsets && part.end ? part.end->stored : file.size_bytes.value_or(0)) - start};
}

std::vector<Answer> answers_in(std::span<const Report> reports) {
  std::vector<Answer> answers;
  answers.reserve(reports.size());
  for (const Report& report : reports) answers.push_back(decode<Answer>(report.answer));
  return answers;
}

}  // namespace

// Maps and the reduces that they feed, or else the reduces of runs that exist already.
struct SortStep::Stage {
  std::vector<InputSplit> splits;
  std::vector<std::string> runs;
  std::size_t reduces = 1;
  std::optional<std::size_t> later_reduces;  // Of the next stage, if there is one.

  // These are known once all runs exist.
  std::vector<SortRange> ranges;
  std::uint64_t records = 0;
  std::uint64_t stored_bytes = 0;

  [[nodiscard]] bool has_keys_too_alike() const {
    std::uint64_t weight = 0;
    for (const SortRange& range : ranges) weight += range.weight;
    return std::ranges::any_of(
        ranges, [&](const SortRange& range) { return range.alike_weight > 2 * weight / reduces; });
  }

  void choose(std::vector<Answer> answers, bool divides_keys) {
    std::vector<std::vector<KeySample>> samples;
    for (Answer& answer : answers) {
      samples.push_back(std::move(answer.samples));
      records += answer.output_records;
      stored_bytes += answer.exported_bytes;
    }
    ranges = choose_ranges(samples, reduces, divides_keys);
    if (reduces == 1) ranges[0].weight = stored_bytes;
  }
};

SortStep::SortStep(SortRequest request)
    : request_(std::move(request)),
      files_(survey(request_)),
      sort_(request_, files_, plan_sort(request_, files_)),
      binding_(sort_.binding()),
      splitter_(sort_, files_, request_.records) {
  if (request_.next) sort_.check_columns_of(request_.next->records);
  sort_.refuse_wide_table();
  for (std::size_t side = 0; side < binding_.sides.size(); ++side) {
    if (binding_.sides[side].format.has_comments()) sort_.inputs(side).read_later_headers();
  }
}

SortStep::Result SortStep::run(SortJob& job) {
  for (const InputFile& file : files_)
    job.versions.try_emplace(std::string(file.path), std::string(file.path));
  RangeCounts counts;
  std::vector<Answer> answers = map_and_reduce(job, counts);
  if (counts.reordered) {
    Stage stage{.reduces = *counts.reordered};
    for (const Answer& answer : answers) stage.runs.push_back(answer.directory);
    stage.choose(std::move(answers), false);
    answers = run_stage(job, stage);
  }
  return result_of(std::move(answers));
}

std::vector<Answer> SortStep::map_and_reduce(SortJob& job, RangeCounts& counts) {
  const Plan& plan = sort_.context().plan;
  const Allocation allocation{std::max<std::size_t>(job.driver.cluster.live_nodes(), 1),
                              plan.budget_bytes};
  const std::uint64_t bytes = input_bytes();
  const std::uint64_t split_bytes = stated_split_size(
      job.driver.conf, bytes, usual_split_bytes(bytes, allocation, request_.records.summarises()));
  const std::size_t usual = job.stated_ranges.value_or(usual_ranges(bytes, allocation));
  for (;;) {
    Stage stage{splitter_.divide(keeps_ranges(request_.records) ? 0 : split_bytes)};
    counts = count_ranges(request_, request_.last().sharding.count, usual, stage.splits.size());
    if (!request_.next && request_.sharding.most_bytes == kAnyShardSize)
      job.output.expect_at_most(counts.reordered.value_or(counts.first));
    stage.reduces = counts.first;
    stage.later_reduces = counts.reordered;
    block_bytes_ = block_bytes_for(
        request_, plan, counts.first > 1 ? bytes / stage.splits.size() / counts.first : UINT64_MAX);
    try {
      return run_stage(job, stage);
    } catch (const Unsound&) {
      continue;
    }
  }
}

void SortStep::publish_plan(SortJob& job) {
  SortPlan& plan = job.plan;
  if (plan.step > 0) plan.inputs = request_.inputs;
  const std::shared_ptr<const InputView>& view = request_.records.views[0];
  plan.key_fields = view ? view->key_fields : std::vector<std::size_t>();
  plan.block_bytes = block_bytes_;
  plan.binding = binding_;
  plan.number_origins(job.first.records);
  const std::string path = job.directory + "/plan-" + std::to_string(job.tasks.reduce);
  FileSink file(plain_queue(), path);
  file.write(encode(plan));
  file.commit();
  job.driver.cluster.broadcast(make_message("stage", path));
}

std::vector<Answer> SortStep::run_stage(SortJob& job, Stage& stage) {
  publish_plan(job);
  StageWork work{.rules = rules_of_sort(job.driver.conf, stage.splits.size(), stage.reduces),
                 .first_numbers = job.tasks,
                 .outputs = stage.runs};
  job.tasks.map += stage.splits.size();
  job.tasks.reduce += stage.reduces;
  for (const InputSplit& split : stage.splits) {
    std::vector<Split>& stretches = work.splits.emplace_back();
    for (const InputPart& part : split.parts)
      stretches.push_back(stretch_of(splitter_.file_of(split, part), part));
  }
  work.order_of = [&](const AttemptId& attempt, std::span<const Report> maps) {
    if (attempt.kind == TaskKind::map) {
      const InputSplit& split = stage.splits[attempt.task];
      return encode(MapOrder{split, samples_of_run(stage.splits.size(), stage.reduces,
                                                   static_cast<double>(split.bytes()) /
                                                       static_cast<double>(input_bytes() + 1))});
    }
    if (stage.ranges.empty()) {
      const bool divides_keys = !request_.records.keeps_keys_in_one_shard() &&
                                sort_.pipeline().rules().combiner == nullptr;
      stage.choose(take_in(answers_in(maps)), divides_keys);
      if (stage.has_keys_too_alike())
        warn(
            "the ranges are uneven, as many keys share their first 240 bytes, or fewer in a "
            "locale; sort by a shorter column first, if there is one that tells them apart");
    }
    return encode(order_for(stage, attempt.task));
  };

  JobOptions options = job.driver.options;
  options.progress = [&, phase = std::string_view(), watch = Stopwatch(),
                      shown = 0.0](const JobProgress& done) mutable {
    const bool is_mapping = stage.ranges.empty();
    const std::string_view now = is_mapping ? "map" : stage.runs.empty() ? "reduce" : "reorder";
    if (std::exchange(phase, now) != now)
      std::tie(watch, shown) = std::pair(Stopwatch(), -kProgressSeconds);
    if (watch.seconds() < shown + kProgressSeconds) return;
    const double bytes =
        (is_mapping ? done.maps : done.reduces) * static_cast<double>(input_bytes());
    job.on_progress({phase, static_cast<std::uint64_t>(bytes), input_bytes(),
                     shown = watch.seconds(), stage.stored_bytes});
  };
  const Driver& shared = job.driver;
  const Driver driver{shared.conf,      options,      shared.inputs, shared.cluster,
                      shared.committer, shared.watch, shared.result, shared.keeps_logs};
  JobStage tasks(driver, std::move(work));
  if (!tasks.run()) {
    if (driver.result.outcome == Outcome::killed)
      throw Error(ErrorCode::cancelled, "the sort was interrupted");
    if (!tasks.refusal()) throw Error(ErrorCode::io, driver.result.failure);
    const auto& [attempt, failure] = *tasks.refusal();
    if (attempt.kind == TaskKind::map && splitter_.distrust(stage.splits[attempt.task]))
      throw Unsound();
    throw Error(failure.code.value_or(ErrorCode::io), failure.reason);
  }

  Stats& stats = driver.result.sort;
  if (job.plan.step == 0 && !stage.splits.empty())
    stats.settings = tasks.reports(TaskKind::map)[0].sort.settings;
  stats.peak_temp_bytes = std::max(stats.peak_temp_bytes, stage.stored_bytes);
  std::vector<Answer> answers = answers_in(tasks.reports(TaskKind::reduce));
  std::uint64_t imported = 0;
  for (const Answer& answer : answers) {
    imported += answer.imported_records;
    for (const std::string& warning : answer.warnings) warn(warning);
  }
  last_range_ = stage.ranges.size() - 1;
  require_count(imported == stage.records, "the shuffle", stage.records, imported);
  return answers;
}

// What only all maps together can tell is checked here, before any file is written.
std::vector<Answer> SortStep::take_in(std::vector<Answer> maps) {
  std::vector<InputSplit> splits;
  splits.reserve(maps.size());
  for (Answer& map : maps) splits.push_back(std::move(map.split));
  if (splitter_.distrust_blocks(splits)) throw Unsound();
  const FindingList findings = sort_.pipeline().findings();
  Header& header = sort_.inputs(binding_.sides.size() - 1).header();
  for (const Answer& map : maps) {
    findings.merge(map.findings.values);
    for (const auto& [file, lines] : map.findings.footers) {
      if (!lines.empty()) header.set_footer(file, lines);
    }
    if (map.findings.has_end_mark) header.has_end_mark = true;
    for (const std::string& warning : map.warnings) warn(warning);
  }
  sort_.refuse_absent_paths();
  return maps;
}

void SortStep::warn(const std::string& text) {
  if (warnings_.insert(text).second && request_.hooks.warn) request_.hooks.warn(text);
}

ReduceOrder SortStep::order_for(const Stage& stage, std::size_t range) const {
  const Pipeline& pipeline = sort_.pipeline();
  ReduceOrder order{.findings = pipeline.findings().values(),
                    .takes_reordered = !stage.runs.empty()};
  if (range < stage.ranges.size()) order.range = stage.ranges[range];
  if (stage.later_reduces) {
    order.reordered_samples = samples_of_run(stage.reduces, *stage.later_reduces, 0);
    return order;
  }
  order.sharding = sharding_of_task(request_, stage.reduces);
  order.header = pipeline.header();
  if (range + 1 == stage.ranges.size()) order.footer = footer();
  return order;
}

// As on one machine, shards do not get a mark that only ended the input.
std::string SortStep::footer() const {
  const std::string text = sort_.pipeline().footer();
  return request_.sharding.is_set() && text == std::string(1, kEndOfFileMark) ? "" : text;
}

// Unless their number is given, ranges without rows leave no files.
SortStep::Result SortStep::result_of(std::vector<Answer> answers) const {
  Result result;
  for (std::size_t range = 0; range < answers.size(); ++range) {
    Answer& answer = answers[range];
    result.records += answer.output_records;
    if (answer.output_records > 0 || request_.sharding.count ||
        (range == last_range_ && !footer().empty()))
      std::ranges::move(answer.files, std::back_inserter(result.files));
  }
  if (result.files.empty()) result.files = std::move(answers[0].files);
  return result;
}

SortRequest SortStep::next_request(const Result& result) const {
  SortRequest next = *request_.next;
  for (const WrittenFile& file : result.files) next.inputs.push_back(file.path);
  next.records.views[0] = sort_.view_of_result();
  return next;
}

}  // namespace spillway::mapreduce
