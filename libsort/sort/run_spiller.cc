#include "libsort/sort/run_spiller.h"

#include "libsort/sort/resume/journal.h"
#include "libsort/spill/run_writer.h"

namespace spillway {

struct RunSpiller::Spill {
  Spill(const Schema& schema, std::span<const Batch> batches) : inputs(schema, batches) {}

  BatchInputs inputs;
  SpillTrigger trigger{};
  std::optional<InputPosition> end;
  std::function<void()> done;
  Stopwatch watch;
  std::optional<RunMaker> maker;
};

std::shared_ptr<RunSpiller::Spill> RunSpiller::prepare(std::vector<Batch> batches,
                                                       SpillTrigger trigger) const {
  if (leaders_.size > 0) batches.insert(batches.begin(), leaders_);
  auto spill = std::make_shared<Spill>(rules_.schema, batches);
  spill->trigger = trigger;
  return spill;
}

void RunSpiller::start(const Team::Lock& lock, std::vector<Batch> batches, SpillTrigger trigger,
                       const std::optional<InputPosition>& end, std::function<void()> done) {
  const std::shared_ptr<Spill> spill = prepare(std::move(batches), trigger);
  spill->end = end;
  spill->done = std::move(done);
  context_.team.post(lock, [this, spill](unsigned member) { begin(spill, member); });
}

void RunSpiller::begin(const std::shared_ptr<Spill>& spill, unsigned member) {
  const Activity activity(context_.meter.recorder, member, "spill");
  spill->watch = {};
  if (rules_.limit != UINT64_MAX && leaders_fit_ && renew_leaders(*spill, member)) return;
  Team& team = context_.team;
  const unsigned width =
      spill->maker.emplace(context_, rules_, spill->inputs.list()).split(team.size(), member);
  for (unsigned helpers = 1; helpers < width; ++helpers) {
    team.post(team.lock(), [this, spill](unsigned helper) { work(*spill, helper); });
  }
  work(*spill, member);
}

// Returns false, having changed nothing else, if the new leaders would not fit.
bool RunSpiller::renew_leaders(Spill& spill, unsigned member) {
  const std::size_t columns = rules_.schema.order.max_encoded_words() / kMaxColumnWords;
  RangeMerge merge(rules_, spill.inputs.list());
  RangeCursor cursor(merge, context_.workspace(member), context_.meter);
  cursor.next_range();
  BatchBuffer buffer;
  std::string_view record;
  while (cursor.next(record)) {
    // Words take at most about twice the bytes that they stand for.
    const std::size_t bytes = buffer.bytes() + record.size() + 2 * sizeof(Entry) * buffer.size();
    leaders_fit_ = bytes * (1 + 2 * columns) <= context_.plan.leaders_bytes;
    if (!leaders_fit_) return false;
    record.copy(buffer.append(record.size()), record.size());
  }
  std::shared_ptr<const Cutoff> cutoff;
  if (cursor.given() == rules_.limit) cutoff = make_cutoff(rules_.schema, record);
  leaders_buffer_ = std::move(buffer);
  std::optional<Keyed> greatest;
  leaders_ = leaders_buffer_.seal(rules_.schema, greatest);

  const Team::Lock lock = context_.team.lock();
  if (cutoff) cutoff_ = cutoff;
  spill.done();
  return true;
}

void RunSpiller::work(Spill& spill, unsigned member) {
  const Activity activity(context_.meter.recorder, member, "spill");
  RunMaker& maker = *spill.maker;
  if (!maker.work(member)) return;
  leaders_ = {};
  leaders_buffer_ = {};
  const Extent extent = maker.merge().extent();
  std::unique_ptr<Run> run = maker.finish();
  if (context_.journal != nullptr) context_.journal->add(run->segments(), spill.end);
  const Team::Lock lock = context_.team.lock();
  record(lock, std::move(run),
         {extent.records, extent.bytes, 0, spill.trigger, spill.watch.seconds()});
  if (maker.cutoff()) cutoff_ = maker.cutoff();
  if (spill.done) spill.done();
}

void RunSpiller::write_leaders(unsigned member) {
  if (leaders_.size == 0) return;
  const std::shared_ptr<Spill> spill = prepare({}, SpillTrigger::flush);
  spill->maker.emplace(context_, rules_, spill->inputs.list());
  work(*spill, member);
}

void RunSpiller::write_alone(std::string_view keyed_part, std::string_view trailer,
                             const std::optional<InputPosition>& end, unsigned member) {
  write_leaders(member);
  const Stopwatch watch;
  RunWriter writer(rules_.schema, context_.plan.run, context_.workspace(member),
                   context_.temp.lease(context_.temp.next_directory()));
  writer.append_alone(keyed_part, trailer);
  auto run = std::make_unique<Run>(rules_.schema, context_.plan.run, writer.finish());
  if (context_.journal != nullptr) context_.journal->add(run->segments(), end);
  ++context_.meter.spilled_records;
  record(context_.team.lock(), std::move(run),
         {1, keyed_part.size() + trailer.size(), 0, SpillTrigger::oversize, watch.seconds()});
}

void RunSpiller::adopt(std::vector<Segment> segments) {
  auto run = std::make_unique<Run>(rules_.schema, context_.plan.run, std::move(segments));
  const Extent extent = run->extent();
  record(context_.team.lock(), std::move(run),
         {extent.records, extent.bytes, 0, SpillTrigger::resumed});
}

void RunSpiller::record(const Team::Lock& /*lock*/, std::unique_ptr<Run> run, SpillStats stats) {
  stats.stored_bytes = run->stored_bytes();
  stats_.push_back(stats);
  runs_.push_back(std::move(run));
}

}  // namespace spillway
