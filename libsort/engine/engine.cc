#include "libsort/engine/engine.h"

#include <numeric>

namespace spillway {
namespace {

using parts::MergeStep;

CollectorOptions collector_options(const RingPlan& plan, const TopRecords& top) {
  const Combiner* const combiner = top.early_rules().combiner;
  CollectorOptions options = plan.collector;
  if (combiner != nullptr && combiner->only_drops()) options.stage.combiner = combiner;
  options.stage.limit = top.stage_limit();
  return options;
}

}  // namespace

Engine::Engine(Context& context, const MergeRules& rules, const RingPlan& ring)
    : context_(context),
      rules_(rules),
      top_bytes_(ring.top_bytes),
      top_(rules, ring.top_bytes),
      spiller_(context, top_),
      collector_(rules.schema, collector_options(ring, top_), context.team, spiller_, context.meter,
                 context.host.allocator) {}

void Engine::read(std::span<RecordReader* const> readers, std::uint64_t expected_bytes,
                  const MapperFactory& make_mapper) {
  ChunkSources sources{readers, expected_bytes, make_mapper};
  // A member that loads its own chunk keeps the file open, even if the reader has gone on.
  if (context_.plan.spare_descriptors >= context_.plan.threads + 2 * readers.size()) {
    sources.queue_of = [this](unsigned member) -> IoQueue& {
      return context_.workspace(member).blocking_queue();
    };
  }
  collector_.read(sources);
}

void Engine::add_run(std::vector<Segment> segments) {
  if (!segments.empty() && !segments.front().is_packed) collector_.note_unpacked();
  spiller_.adopt(std::move(segments), SpillTrigger::resumed);
}

// What no merge can use.
std::size_t Engine::held_bytes() const {
  const Plan& plan = context_.plan;
  return (merge_budget_ ? collector_.resident_bytes() : collector_.held_bytes()) +
         (top_.batch().size > 0 ? top_bytes_ : 0) + plan.beside_merge_bytes();
}

std::size_t Engine::merge_memory_bytes() const {
  return minus(merge_budget_.value_or(context_.plan.budget_bytes), held_bytes());
}

std::size_t Engine::reader_memory_bytes() const {
  return merge_memory_bytes() / std::max(readers_, 1U);
}

std::vector<Batch> Engine::held_batches() const {
  std::vector<Batch> batches = collector_.batches();
  if (top_.batch().size > 0) batches.insert(batches.begin(), top_.batch());
  return batches;
}

void Engine::take_runs() {
  for (auto& run : spiller_.take_runs()) inputs_.push_back(std::move(run));
}

MergePlan Engine::ask_policy(std::size_t consumer_bytes) {
  const Plan& plan = context_.plan;
  take_runs();
  std::vector<MergeLoad> loads;
  loads.reserve(inputs_.size());
  for (const auto& input : inputs_) loads.push_back(input->load());
  std::vector<HeldLoad> held;
  for (const Batch& batch : held_batches()) {
    const BatchInput input(rules_.schema, batch);
    held.push_back({input.load(), input.extent().weight()});
  }

  // Where files may be out of order, even identical records can be told apart by what follows them.
  PassRules passes =
      plan.pass_rules(merges_files_ || context_.run_log != nullptr || !rules_.schema.is_total());
  if (merges_files_) passes.most_inputs = std::min(passes.most_inputs, plan.spare_descriptors);
  // Each spill is rewritten by itself, so the last must be written too, unless it is the only one.
  const bool rewrites = rules_.rewriter != nullptr && !inputs_.empty();
  if (rewrites || held_bytes() > merge_budget_.value_or(SIZE_MAX)) passes.most_held_bytes = 0;
  if (!inputs_.empty()) consumer_bytes = std::max(consumer_bytes, plan.writer_bytes());
  MergeLimits limits = plan.merge_limits(reader_memory_bytes(), consumer_bytes);
  if (readers_ > 1) limits.threads = 1;
  limits.pace = context_.store.devices().pace();
  return plan_merge(held, loads, limits, passes);
}

void Engine::end_input() {
  adder_.flush();
  collector_.finish();
  merges_files_ = !inputs_.empty();
}

void Engine::stop_reading() {
  if (merge_ahead() != nullptr) merge_ahead()->close();
  ahead_.reset();
  slices_.reset();
  report_reading();
}

void Engine::rewind() {
  stop_reading();
  const MergeRules rules = last_merge_->rules();
  std::vector<const SortedInput*> inputs = last_merge_->inputs();
  context_.meter.begin_phase("output",
                             last_merge_.emplace(rules, std::move(inputs)).extent().weight());
}

void Engine::drop_last_merge() {
  if (!last_merge_) return;
  stop_reading();
  last_merge_.reset();
  std::vector<std::unique_ptr<SortedInput>> runs;
  for (const std::size_t number : std::exchange(last_runs_, {}))
    runs.push_back(std::move(inputs_[number]));
  inputs_ = std::move(runs);
  context_.store.pool().trim();
}

void Engine::spill_held() {
  drop_last_merge();
  collector_.spill_now(0);
  spiller_.write_top_records(0);
  context_.store.flush();
  context_.store.pool().trim();
}

void Engine::compact() {
  if (readers_ > 0) {
    spill_held();
    take_runs();
    if (inputs_.size() < 2) return;
    std::vector<std::size_t> all(inputs_.size());
    std::iota(all.begin(), all.end(), 0);
    merge_step(all);
    std::erase(inputs_, nullptr);
    return;
  }
  Workspace workspace = context_.store.make_workspace();
  RunWriter writer(rules_.schema, context_.store, workspace);
  for (std::string_view record; ahead_->next(record); ++context_.meter.spilled_records) {
    context_.team.throw_if_failed();
    writer.append(record);
  }
  std::vector<Segment> segments = writer.finish();
  drop_last_merge();
  release_inputs();
  if (!segments.empty()) spiller_.adopt(std::move(segments), SpillTrigger::flush);
}

bool Engine::has_runs() const {
  return last_merge_ ? !last_runs_.empty() : !inputs_.empty() || spiller_.has_runs();
}

void Engine::plan_last_merge(std::size_t consumer_bytes) {
  consumer_bytes_ = consumer_bytes;
  drop_last_merge();
  MergePlan plan = ask_policy(consumer_bytes);
  if (!plan.evicted.empty()) {
    spill_held();
    plan = ask_policy(consumer_bytes);
  }
  factor_ = plan.factor;
  if (merge_memory_bytes() <
      context_.store.spill_behind_bytes() + 8 * factor_ * context_.store.block_bytes())
    context_.store.end_spilling();

  std::vector<const SortedInput*> last = merge_down(std::move(plan.steps));
  context_.store.end_spilling();
  const std::vector<Batch> batches = held_batches();
  last_inputs_ = last.empty() ? 0 : last.size() + (batches.empty() ? 0 : 1);
  for (const Batch& batch : batches) {
    last.push_back(inputs_.emplace_back(std::make_unique<BatchInput>(rules_.schema, batch)).get());
  }
  context_.store.pool().trim();
  last_merge_.emplace(
      MergeRules{.schema = rules_.schema,
                 .combiner = rules_.combiner,
                 .limit = rules_.limit,
                 .keeps_keys_whole = rules_.keeps_keys_whole || rules_.rewriter != nullptr,
                 .may_be_disordered = merges_files_,
                 .is_one_slice = rules_.is_one_slice},
      std::move(last));
  for (const auto& input : inputs_) {
    if (input && readers_ > 0) input->keep();
  }
  if (context_.meter.progress().phase != "output")
    context_.meter.begin_phase("output", last_merge_->extent().weight());
}

// Returns the inputs of the last merge.
std::vector<const SortedInput*> Engine::merge_down(std::vector<MergeStep> steps) {
  std::vector<std::uint64_t> sizes;
  for (const auto& input : inputs_) sizes.push_back(input->extent().weight());
  if (merges_files_ && reads_inputs_first_) steps.push_back({sizes.size() + steps.size() - 1});

  if (steps.size() > 1) {
    std::uint64_t total = 0;
    for (const MergeStep& step : std::span(steps).first(steps.size() - 1)) {
      std::uint64_t size = 0;
      for (const std::size_t number : step) size += sizes[number];
      total += sizes.emplace_back(size);
    }
    context_.meter.begin_phase("merge", total);
    for (std::size_t i = 0; i + 1 < steps.size(); ++i) merge_step(steps[i]);
  }
  last_runs_ = steps.back();
  std::vector<const SortedInput*> last;
  for (const std::size_t number : last_runs_) last.push_back(inputs_[number].get());
  return last;
}

void Engine::merge_step(std::span<const std::size_t> step) {
  std::vector<const SortedInput*> inputs;
  for (const std::size_t number : step) inputs.push_back(inputs_[number].get());
  // Among records that may be out of order, it matters which are neighbours in the end.
  MergeRules rules = merges_files_ ? MergeRules{.schema = rules_.schema, .may_be_disordered = true}
                                   : top_.early_rules();
  rules.rewriter = nullptr;
  MergedRun merged = merge_into_run(
      context_, rules, inputs, minus(merge_memory_bytes(), context_.store.spill_behind_bytes()));
  merged.stats.runs.assign(step.begin(), step.end());
  note_merge(merged.stats, false);
  if (context_.run_log != nullptr) {
    context_.run_log->add(merged.run->segments(), std::nullopt, {step.begin(), step.end()});
  }
  for (const std::size_t number : step) std::exchange(inputs_[number], nullptr)->release();
  inputs_.push_back(std::move(merged.run));
}

void Engine::note_merge(const MergeStats& merge, bool is_last) {
  const Team::Lock lock = context_.team.lock();
  merges_.push_back(merge);
  if (!is_last || !context_.plan.settings.merge_factor) reported_factor_ = factor_;
}

void Engine::note_last_merge(unsigned threads) {
  if (last_inputs_ > 0)
    note_merge({last_inputs_, last_merge_->extent().bytes, threads, last_runs_}, true);
}

std::size_t Engine::begin_reading() {
  ahead_.emplace(context_, *last_merge_, minus(reader_memory_bytes(), consumer_bytes_));
  note_last_merge(ahead_->slices().threads());
  return memory_bytes();
}

MergeAhead& Engine::slices(const SliceBuffers& buffers) {
  if (!slices_) {
    slices_.emplace(context_, *last_merge_, minus(reader_memory_bytes(), consumer_bytes_), buffers);
    note_last_merge(slices_->threads());
  }
  return *slices_;
}

std::unique_ptr<SlicedMerge> Engine::open_merge() const {
  auto merge = std::make_unique<SlicedMerge>(last_merge_->rules(), last_merge_->inputs());
  MergeLimits limits = context_.plan.merge_limits(reader_memory_bytes(), consumer_bytes_);
  limits.threads = 1;
  merge->split(limits, context_.meter);
  return merge;
}

std::size_t Engine::memory_bytes() {
  if (readers_ > 1) return held_bytes() + (has_runs() ? merge_memory_bytes() : 0);
  return held_bytes() + (merge_ahead() != nullptr ? merge_ahead()->memory_bytes() : 0);
}

void Engine::report_reading() {
  context_.meter.output_records += unreported_.records;
  context_.meter.advance(std::exchange(unreported_, {}).weight());
}

void Engine::end_reading() {
  stop_reading();
  context_.meter.end_phase();
  if (readers_ == 0) release_inputs();
}

void Engine::release_inputs() {
  for (const auto& input : std::exchange(inputs_, {})) {
    if (input) input->release();
  }
  collector_.clear();
  top_.note_run(std::nullopt);
}

std::uint64_t Engine::write(const OutputFormat& format, const OutputFile& output) {
  const Written written =
      write_output(context_, *last_merge_, merge_memory_bytes(), format, output);
  context_.store.flush();  // A write that a limit has left unread may have failed.
  note_last_merge(written.threads);
  return written.bytes;
}

std::unique_ptr<Run> Engine::write_run(const RunTarget& target, std::size_t store_bytes) {
  MergedRun merged =
      merge_into_run(context_, {rules_.schema, rules_.combiner, rules_.limit},
                     last_merge_->inputs(), minus(merge_memory_bytes(), store_bytes), target);
  context_.store.flush();
  note_last_merge(merged.stats.threads);
  given_to_run_ = merged.run->extent().records;
  return std::move(merged.run);
}

Stats Engine::stats() const {
  Stats stats{.blocked_seconds = collector_.blocked_seconds(), .settings = context_.plan.settings};
  context_.meter.report(stats);
  const Team::Lock lock = context_.team.lock();
  stats.spills = spiller_.stats(lock);
  stats.merges = merges_;
  if (reported_factor_) stats.settings.merge_factor = reported_factor_;
  return stats;
}

}  // namespace spillway
