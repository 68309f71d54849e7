#include "libsort/engine/run_spiller.h"

#include "libsort/engine/spill/run_writer.h"

namespace spillway {

struct RunSpiller::Spill {
  Spill(const Schema& schema, std::span<const Batch> batches) : inputs(schema, batches) {}

  BatchInputs inputs;
  SpillTrigger trigger{};
  std::optional<InputPosition> end;
  std::function<void()> done;
  std::shared_ptr<Spill> next;  // It starts when this one ends.
  Stopwatch watch;
  std::optional<RunMaker> maker;
};

std::shared_ptr<RunSpiller::Spill> RunSpiller::prepare(std::vector<Batch> batches,
                                                       SpillTrigger trigger) const {
  if (top_.batch().size > 0) batches.insert(batches.begin(), top_.batch());
  auto spill = std::make_shared<Spill>(schema(), batches);
  spill->trigger = trigger;
  return spill;
}

// Each layout gets a run of its own, so that a few records which do not pack cost the others
// nothing.
void RunSpiller::start(const Team::Lock& lock, std::vector<Batch> batches, SpillTrigger trigger,
                       const std::optional<InputPosition>& end, std::function<void()> done) {
  const auto is_packed = [](const Batch& batch) { return batch.packing != nullptr; };
  const auto plain = std::stable_partition(batches.begin(), batches.end(), is_packed);
  const bool is_mixed = plain != batches.begin() && plain != batches.end();
  const auto cut = is_mixed ? plain : batches.begin();
  std::shared_ptr<Spill> spill = prepare({cut, batches.end()}, trigger);
  spill->end = end;
  spill->done = std::move(done);
  if (is_mixed) {
    std::shared_ptr<Spill> last = std::exchange(spill, prepare({batches.begin(), cut}, trigger));
    spill->next = std::move(last);
  }
  post(lock, spill);
}

void RunSpiller::post(const Team::Lock& lock, const std::shared_ptr<Spill>& spill) {
  context_.team.post(lock, [this, spill](unsigned member) { begin(spill, member); });
}

void RunSpiller::begin(const std::shared_ptr<Spill>& spill, unsigned member) {
  const Activity activity(context_.meter.recorder, member, "spill");
  Team& team = context_.team;
  spill->watch = {};
  const std::vector<const SortedInput*> inputs = spill->inputs.list();
  if (top_.absorb(inputs, context_.workspace(member), context_.meter)) {
    const Team::Lock lock = team.lock();
    return spill->done();
  }
  // The plan has provided for a writer on every thread.
  const RunMaker& maker = spill->maker.emplace(context_, top_.early_rules(), inputs, SIZE_MAX);
  for (unsigned helpers = 1; helpers < maker.threads(); ++helpers) {
    team.post(team.lock(), [this, spill](unsigned helper) { work(*spill, helper); });
  }
  work(*spill, member);
}

void RunSpiller::work(Spill& spill, unsigned member) {
  const Activity activity(context_.meter.recorder, member, "spill");
  RunMaker& maker = *spill.maker;
  if (!maker.work(member)) return;
  top_.note_run(maker.last_record());
  std::unique_ptr<Run> run = maker.finish();
  if (context_.run_log != nullptr) context_.run_log->add(run->segments(), spill.end, {});
  const Team::Lock lock = context_.team.lock();
  record(lock, std::move(run),
         {maker.extent().records, maker.extent().bytes, 0, spill.trigger, spill.watch.seconds()});
  if (spill.next) post(lock, spill.next);
  if (spill.done) spill.done();
}

void RunSpiller::write_top_records(unsigned member) {
  if (top_.batch().size == 0) return;
  const std::shared_ptr<Spill> spill = prepare({}, SpillTrigger::flush);
  spill->maker.emplace(context_, top_.early_rules(), spill->inputs.list(), SIZE_MAX);
  work(*spill, member);
}

void RunSpiller::write_alone(std::string_view alone, const std::optional<InputPosition>& end,
                             unsigned member) {
  write_top_records(member);
  const Stopwatch watch;
  RunWriter writer(schema(), context_.store, context_.workspace(member));
  writer.append_alone(alone);
  auto run = std::make_unique<Run>(schema(), context_.store, writer.finish());
  if (context_.run_log != nullptr) context_.run_log->add(run->segments(), end, {});
  ++context_.meter.spilled_records;
  record(context_.team.lock(), std::move(run),
         {1, alone.size(), 0, SpillTrigger::oversize, watch.seconds()});
}

void RunSpiller::adopt(std::vector<Segment> segments, SpillTrigger trigger) {
  auto run = std::make_unique<Run>(schema(), context_.store, std::move(segments));
  const Extent extent = run->extent();
  record(context_.team.lock(), std::move(run), {extent.records, extent.bytes, 0, trigger});
}

void RunSpiller::record(const Team::Lock& /*lock*/, std::unique_ptr<Run> run, SpillStats stats) {
  stats.stored_bytes = run->stored_bytes();
  stats_.push_back(stats);
  runs_.push_back(std::move(run));
}

}  // namespace spillway
