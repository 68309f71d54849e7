#include "libsort/sort/run_maker.h"

namespace spillway {

std::shared_ptr<const Cutoff> make_cutoff(const Schema& schema, std::string_view record) {
  auto cutoff = std::make_shared<Cutoff>();
  record.copy(cutoff->buffer.append(record.size()), record.size());
  std::optional<Keyed> keyed;
  cutoff->buffer.seal(schema, keyed);
  cutoff->keyed = *keyed;
  return cutoff;
}

RunMaker::RunMaker(Context& context, const MergeRules& rules,
                   std::vector<const SortedInput*> inputs)
    : context_(context),
      merge_(rules, std::move(inputs)),
      directory_(context.temp.next_directory()) {}

unsigned RunMaker::split(unsigned threads, unsigned member) {
  if (merge_.rules().rewriter != nullptr) return 1;
  merge_.split({.threads = threads, .sample_bytes = context_.plan.sample_bytes},
               context_.workspace(member));
  parts_.resize(merge_.ranges());
  return static_cast<unsigned>(std::min<std::size_t>(threads, merge_.ranges()));
}

bool RunMaker::work(unsigned member, bool reports_progress) {
  std::size_t done = 0;
  {
    Workspace& workspace = context_.workspace(member);
    RangeCursor cursor(merge_, workspace, context_.meter);
    std::optional<std::size_t> range = cursor.next_range();
    if (!range) return false;
    const MergeRules& rules = merge_.rules();
    RunWriter writer(rules.schema, context_.plan.run, workspace, context_.temp.lease(directory_));
    for (; range; range = cursor.next_range(), ++done) {
      if (rules.rewriter != nullptr) {
        rules.rewriter->rewrite(cursor, [&](std::string_view record) { writer.append(record); });
      } else {
        copy_range(cursor, writer, reports_progress);
      }
      parts_[*range] = writer.finish();
    }
  }
  // Counted only now, when this member's buffers are freed and its file is given back.
  return (completed_ += done) == parts_.size();
}

void RunMaker::copy_range(RangeCursor& cursor, RunWriter& writer, bool reports_progress) {
  std::string_view record;
  for (std::uint64_t bytes = 0; cursor.next(record);) {
    writer.append(record);
    bytes += record.size();
    if (cursor.given() % kRecordsPerStep != 0) continue;
    context_.team.throw_if_failed();
    context_.meter.advance(reports_progress ? std::exchange(bytes, 0) : 0);
  }
  const MergeRules& rules = merge_.rules();
  if (cursor.given() == rules.limit) cutoff_ = make_cutoff(rules.schema, record);
}

std::unique_ptr<Run> RunMaker::finish() {
  std::vector<Segment> segments;
  for (const std::vector<Segment>& part : parts_) {
    segments.insert(segments.end(), part.begin(), part.end());
  }
  auto run = std::make_unique<Run>(merge_.rules().schema, context_.plan.run, std::move(segments));
  context_.meter.spilled_records += run->extent().records;
  return run;
}

MergedRun merge_into_run(Context& context, const MergeRules& rules,
                         const std::vector<const SortedInput*>& inputs, std::size_t memory_bytes) {
  RunMaker maker(context, rules, inputs);
  const Plan& plan = context.plan;
  const std::size_t fitting =
      memory_bytes / (maker.merge().cursor_bytes() + RunWriter::memory_bytes(plan.run));
  const unsigned threads =
      maker.split(static_cast<unsigned>(std::clamp<std::size_t>(fitting, 1, plan.threads)), 0);
  context.team.run(threads, [&](unsigned member) {
    const Activity activity(context.meter.recorder, member, "merge");
    maker.work(member, true);
  });
  return {maker.finish(), {inputs.size(), maker.merge().extent().bytes, threads}};
}

}  // namespace spillway
