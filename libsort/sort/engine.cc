#include "libsort/sort/engine.h"

#include "libsort/sort/resume/journal.h"

namespace spillway {
namespace {

using parts::MergeStep;

CollectorOptions collector_options(const Plan& plan, const TopRecords& top) {
  const Combiner* const combiner = top.early_rules().combiner;
  CollectorOptions options = plan.collector;
  options.stage.repeats = combiner ? combiner->shortcut() : Repeats::keep;
  options.stage.limit = top.stage_limit();
  return options;
}

}  // namespace

Engine::Engine(Context& context, const MergeRules& rules)
    : context_(context),
      rules_(rules),
      top_(rules, context.plan.top_bytes),
      spiller_(context, top_),
      collector_(rules.schema, collector_options(context.plan, top_), context.team, spiller_,
                 context.meter, context.host.allocator) {}

void Engine::read(std::span<RecordReader* const> readers, std::uint64_t expected_bytes) {
  ChunkSources sources{readers, expected_bytes};
  // A member that loads its own chunk keeps the file open, even if the reader has gone on.
  if (context_.plan.spare_descriptors >= context_.plan.threads + 2 * readers.size()) {
    sources.queue_of = [this](unsigned member) -> IoQueue& {
      return context_.workspace(member).blocking_queue();
    };
  }
  collector_.read(sources);
}

// What no merge can use.
std::size_t Engine::held_bytes() const {
  const Plan& plan = context_.plan;
  return (merge_budget_ ? collector_.resident_bytes() : collector_.held_bytes()) +
         (top_.batch().size > 0 ? plan.top_bytes : 0) + plan.beside_merge_bytes();
}

std::size_t Engine::merge_memory_bytes() const {
  return minus(merge_budget_.value_or(context_.plan.budget_bytes), held_bytes());
}

std::vector<Batch> Engine::held_batches() const {
  std::vector<Batch> batches = collector_.batches();
  if (top_.batch().size > 0) batches.insert(batches.begin(), top_.batch());
  return batches;
}

MergePlan Engine::ask_policy() {
  const Plan& plan = context_.plan;
  for (auto& run : spiller_.take_runs()) inputs_.push_back(std::move(run));
  std::vector<MergeLoad> loads;
  loads.reserve(inputs_.size());
  for (const auto& input : inputs_) loads.push_back(input->load());
  std::vector<HeldLoad> held;
  for (const Batch& batch : held_batches()) {
    held.push_back({load_of_batch(batch.extent()), batch.extent().weight()});
  }

  // Where files may be out of order, even identical records can be told apart by what follows them.
  PassRules passes = plan.pass_rules(merges_files_ || context_.journal != nullptr ||
                                     !rules_.schema.order.is_total());
  if (merges_files_) passes.most_inputs = std::min(passes.most_inputs, plan.spare_descriptors);
  // Each spill is rewritten by itself, so the last must be written too, unless it is the only one.
  const bool rewrites = rules_.rewriter != nullptr && !inputs_.empty();
  if (rewrites || held_bytes() > merge_budget_.value_or(SIZE_MAX)) passes.most_held_bytes = 0;
  const std::size_t consumer_bytes =
      inputs_.empty() ? consumer_bytes_ : std::max(consumer_bytes_, plan.writer_bytes());
  return plan_merge(held, loads, plan.merge_limits(merge_memory_bytes(), consumer_bytes), passes);
}

void Engine::finish(std::size_t consumer_bytes) {
  consumer_bytes_ = consumer_bytes;
  adder_.flush();
  collector_.finish();
  merges_files_ = !inputs_.empty();
  MergePlan plan = ask_policy();
  if (!plan.evicted.empty()) {
    collector_.spill_now(0);
    spiller_.write_top_records(0);
    plan = ask_policy();
  }
  factor_ = plan.factor;

  std::vector<const SortedInput*> last = merge_down(std::move(plan.steps));
  const std::vector<Batch> batches = held_batches();
  last_inputs_ = last.empty() ? 0 : last.size() + (batches.empty() ? 0 : 1);
  for (const Batch& batch : batches) {
    last.push_back(inputs_.emplace_back(std::make_unique<BatchInput>(rules_.schema, batch)).get());
  }
  context_.store.flush();
  context_.store.pool().trim();
  last_merge_.emplace(MergeRules{.schema = rules_.schema,
                                 .combiner = rules_.combiner,
                                 .limit = rules_.limit,
                                 .may_be_disordered = merges_files_},
                      std::move(last));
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
  MergedRun merged = merge_into_run(context_, rules, inputs, merge_memory_bytes());
  merged.stats.runs.assign(step.begin(), step.end());
  note_merge(merged.stats, false);
  if (context_.journal != nullptr) {
    context_.journal->add(merged.run->segments(), std::nullopt, {step.begin(), step.end()});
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

MergeCursor& Engine::cursor() {
  if (!cursor_) {
    MergeLimits limits = context_.plan.merge_limits(merge_memory_bytes(), consumer_bytes_);
    limits.threads = 1;
    last_merge_->split(limits, context_.meter.chain);
    cursor_.emplace(*last_merge_, context_.workspace(0), context_.meter).next_slice();
    note_last_merge(1);
  }
  return *cursor_;
}

std::size_t Engine::begin_reading() {
  ahead_.emplace(context_, *last_merge_, minus(merge_memory_bytes(), consumer_bytes_));
  note_last_merge(ahead_->threads());
  return held_bytes() + ahead_->memory_bytes();
}

void Engine::report_reading() {
  context_.meter.output_records += unreported_.records;
  context_.meter.advance(std::exchange(unreported_, {}).weight());
}

bool Engine::end_reading() {
  report_reading();
  context_.meter.end_phase();
  for (const auto& input : std::exchange(inputs_, {})) {
    if (input) input->release();
  }
  collector_.clear();
  return false;
}

std::uint64_t Engine::write(const OutputFormat& format, const OutputFile& output) {
  const Written written =
      write_output(context_, *last_merge_, merge_memory_bytes(), format, output);
  note_last_merge(written.threads);
  return written.bytes;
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
