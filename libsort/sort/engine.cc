#include "libsort/sort/engine.h"

#include "libsort/sort/merge_sizing.h"
#include "libsort/sort/resume/journal.h"

namespace spillway {
namespace {

using parts::MergeStep;

MergeRules one_more(const MergeRules& rules) {
  return {rules.schema, rules.combiner, std::max(rules.limit, rules.limit + 1), rules.rewriter};
}

CollectorOptions collector_options(const Plan& plan, const MergeRules& rules) {
  CollectorOptions options = plan.collector;
  options.stage.repeats = rules.combiner ? rules.combiner->shortcut() : Repeats::keep;
  options.has_limit = rules.limit != UINT64_MAX;
  // A stage cannot tell how many of its records another combiner will leave.
  if (!rules.combiner || options.stage.repeats != Repeats::keep) options.stage.limit = rules.limit;
  return options;
}

}  // namespace

Engine::Engine(Context& context, const MergeRules& rules)
    : context_(context),
      rules_(rules),
      early_rules_(one_more(rules)),
      spiller_(context, early_rules_),
      collector_(rules.schema, collector_options(context.plan, early_rules_), context.team,
                 spiller_, context.meter, context.host.allocator) {}

// What no merge can use.
std::size_t Engine::held_bytes() const {
  const Plan& plan = context_.plan;
  return (merge_budget_ ? collector_.resident_bytes() : collector_.held_bytes()) +
         (spiller_.leaders().size > 0 ? plan.leaders_bytes : 0) + fixed_merge_bytes(plan);
}

std::size_t Engine::merge_memory_bytes() const {
  return minus(merge_budget_.value_or(context_.plan.budget_bytes), held_bytes());
}

void Engine::finish(std::size_t consumer_bytes) {
  consumer_bytes_ = consumer_bytes;
  adder_.flush();
  collector_.finish();
  merges_files_ = !inputs_.empty();
  // Each spill is rewritten by itself, so the last must be written too, unless it is the only one.
  const bool rewrites = rules_.rewriter != nullptr && !spiller_.runs().empty();
  const Plan& plan = context_.plan;
  if (rewrites || held_bytes() > merge_budget_.value_or(SIZE_MAX) ||
      !can_leave_ring(plan, spiller_.runs(), merge_memory_bytes(), consumer_bytes)) {
    collector_.spill_now(0);
    spiller_.write_leaders(0);
  }
  if (!merges_files_) inputs_ = spiller_.take_runs();
  factor_ = choose_factor(plan, inputs_, merge_memory_bytes(), consumer_bytes,
                          merges_files_ ? plan.spare_descriptors : SIZE_MAX);

  std::vector<Batch> batches = collector_.batches();
  if (spiller_.leaders().size > 0) batches.insert(batches.begin(), spiller_.leaders());
  // can_leave_ring() has found that one merge takes them all.
  if (!batches.empty()) factor_ = std::max(factor_, inputs_.size() + 1);
  std::vector<const SortedInput*> last = merge_down();
  last_inputs_ = last.empty() ? 0 : last.size() + (batches.empty() ? 0 : 1);
  for (const Batch& batch : batches) {
    last.push_back(inputs_.emplace_back(std::make_unique<BatchInput>(rules_.schema, batch)).get());
  }
  last_merge_.emplace(rules_, std::move(last));
  context_.meter.begin_phase("output", last_merge_->extent().weight());
}

// Returns the inputs of the last merge.
std::vector<const SortedInput*> Engine::merge_down() {
  std::vector<std::uint64_t> sizes;
  for (const auto& input : inputs_) sizes.push_back(input->extent().weight());
  // Where files may be out of order, even identical records can be told apart by what follows them.
  const bool stable =
      merges_files_ || context_.journal != nullptr || !rules_.schema.order.is_total();
  std::vector<MergeStep> steps = plan_merges_of(inputs_, factor_, stable);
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
  MergeRules rules = merges_files_ ? MergeRules{rules_.schema} : early_rules_;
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

RangeCursor& Engine::cursor() {
  if (!cursor_) {
    cursor_.emplace(*last_merge_, context_.workspace(0), context_.meter).next_range();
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
