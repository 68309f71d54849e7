#include "libsort/engine/run_maker.h"

#include "libsort/base/stage_time.h"
#include "libsort/engine/merged_records.h"

namespace spillway {
namespace {

std::uint64_t total_bytes(std::span<const SortedRecord> records) {
  std::uint64_t bytes = 0;
  for (const SortedRecord& record : records) bytes += record.size;
  return bytes;
}

}  // namespace

RunMaker::RunMaker(Context& context, const MergeRules& rules,
                   std::vector<const SortedInput*> inputs, std::size_t memory_bytes,
                   RunTarget target)
    : context_(context), target_(std::move(target)), merge_(rules, std::move(inputs)) {
  MergeLimits limits = context.plan.merge_limits(memory_bytes, context.plan.writer_bytes());
  if (rules.rewriter != nullptr && !rules.rewriter->takes_slices()) limits.threads = 1;
  limits.stretch_bytes = context.store.devices().pace().value_or(DevicePace()).stretch_bytes();
  threads_ = merge_.split(limits, context.meter).threads;
}

bool RunMaker::work(unsigned member, bool reports_progress) {
  std::unique_lock lock(mutex_);
  if (is_all_claimed_) return false;
  ++workers_;
  lock.unlock();
  write_slices(context_.workspace(member), reports_progress);
  lock.lock();
  is_all_claimed_ = true;
  return --workers_ == 0;
}

void RunMaker::write_slices(Workspace& workspace, bool reports_progress) {
  const StageTime timed(SortStage::merging);
  const MergeRules& rules = merge_.rules();
  MergeCursor cursor(merge_, workspace, context_.meter);
  if (rules.rewriter == nullptr) cursor.ignore_repeats();
  RunWriter writer(rules.schema, store_, workspace);
  const RunTarget::Observer observe = target_.make_observer ? target_.make_observer() : nullptr;
  while (const std::optional<std::size_t> slice = cursor.claim_slice(true)) {
    const ChainMeter::Task task(&context_.meter.chain);
    context_.team.throw_if_failed();
    cursor.open_slice();
    if (context_.plan.threads > 1) writer.stagger(context_.slices_written++);
    if (rules.rewriter != nullptr) {
      MergedRecords records(cursor);
      rules.rewriter->rewrite(records, [&](std::string_view record) { writer.append(record); });
    } else {
      copy_slice(cursor, writer, observe, reports_progress);
    }
    std::vector<Segment> segments = writer.finish();
    const std::lock_guard lock(mutex_);
    parts_.emplace(*slice, std::move(segments));
  }
}

void RunMaker::copy_slice(MergeCursor& cursor, RunWriter& writer,
                          const RunTarget::Observer& observe, bool reports_progress) {
  const MergeRules& rules = merge_.rules();
  const bool is_packed = cursor.keep_packed();
  Extent unreported;
  for (std::span<const SortedRecord> records; !(records = cursor.take()).empty();) {
    if (is_packed) {
      writer.append_packed(records);
    } else if (rules.may_be_disordered) {
      for (const SortedRecord& record : records) writer.append(record.bytes());
    } else {
      writer.append(records);
    }
    if (observe) observe(records, is_packed);
    if (cursor.has_met_limit()) last_record_ = records.back().bytes();
    unreported += {records.size(), reports_progress ? total_bytes(records) : 0};
    if (unreported.records < kRecordsPerStep) continue;
    context_.team.throw_if_failed();
    context_.meter.advance(std::exchange(unreported, {}).bytes);
  }
  context_.meter.advance(unreported.bytes);
}

std::unique_ptr<Run> RunMaker::finish() {
  std::vector<Segment> segments;
  for (const auto& [slice, part] : parts_)
    segments.insert(segments.end(), part.begin(), part.end());
  auto run = std::make_unique<Run>(merge_.rules().schema, store_, std::move(segments));
  context_.meter.spilled_records += run->extent().records;
  context_.meter.chain.end_step();
  return run;
}

MergedRun merge_into_run(Context& context, const MergeRules& rules,
                         const std::vector<const SortedInput*>& inputs, std::size_t memory_bytes,
                         const RunTarget& target) {
  context.store.pool().trim();
  RunMaker maker(context, rules, inputs, memory_bytes, target);
  context.team.run(maker.threads(), [&](unsigned member) {
    const Activity activity(context.meter.recorder, member, "merge");
    maker.work(member, true);
  });
  return {maker.finish(), {inputs.size(), maker.extent().bytes, maker.threads()}};
}

}  // namespace spillway
