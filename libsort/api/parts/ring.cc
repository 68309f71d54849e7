#include <spillway/parts.h>

#include "libsort/engine/pair_rules.h"
#include "libsort/engine/plan.h"
#include "libsort/formats/hadoop/key_columns.h"

namespace spillway::parts {
namespace {

class MergedBatches final : public Source {
 public:
  MergedBatches(const PairRules& rules, const std::vector<Batch>& batches, const Team& team)
      : rules_(rules),
        team_(team),
        batches_(rules.schema(), batches),
        merge_(rules.merge_rules(), batches_.list()) {
    cursor_.next_slice();
  }

  std::optional<Record> next() override {
    team_.throw_if_failed();
    std::string_view record;
    return cursor_.next(record) ? std::optional(rules_.read(record)) : std::nullopt;
  }

 private:
  const PairRules& rules_;
  const Team& team_;
  const BatchInputs batches_;
  SlicedMerge merge_;
  Workspace workspace_;
  Meter meter_;
  MergeCursor cursor_{merge_, workspace_, meter_};
};

class LoneRecord final : public Source {
 public:
  explicit LoneRecord(const Record& record) : record_(record) {}
  std::optional<Record> next() override { return std::exchange(record_, std::nullopt); }

 private:
  std::optional<Record> record_;
};

Plan plan_ring(const RingOptions& options) {
  return make_plan({.threads = options.threads,
                    .buffer_bytes = options.capacity_bytes,
                    .spill_percent = options.spill_percent,
                    .record_percent = options.record_percent},
                   {.adders = 1});
}

}  // namespace

class detail::RingState final : Spiller {
 public:
  RingState(RingOptions options, Ring::SpillFunction spill)
      : rules(options.partitions, columns_of_comparator(std::move(options.comparator))),
        plan(plan_ring(options)),
        team(plan.threads, options.host.pool),
        collector(rules.schema(), plan.collector, team, *this, meter, options.host.allocator),
        spill_(std::move(spill)) {
    require(spill_ != nullptr, "a ring needs a function that takes its spills");
  }
  RingState(const RingState&) = delete;
  RingState& operator=(const RingState&) = delete;
  ~RingState() override { team.stop(); }

  const PairRules rules;
  const Plan plan;
  Meter meter;
  Team team;
  Collector collector;
  Adder adder{collector, 0};

 private:
  void start(const Team::Lock& lock, std::vector<Batch> batches, SpillTrigger trigger,
             const std::optional<InputPosition>& /*end*/, std::function<void()> done) override {
    team.post(lock,
              [this, batches = std::move(batches), trigger, done = std::move(done)](unsigned) {
                MergedBatches records(rules, batches, team);
                spill_(records, trigger);
                const Team::Lock held = team.lock();
                done();
              });
  }
  void write_alone(std::string_view stored, const std::optional<InputPosition>& /*end*/,
                   unsigned /*member*/) override {
    LoneRecord record(rules.read(stored));
    spill_(record, SpillTrigger::oversize);
  }

  const Ring::SpillFunction spill_;
};

Ring::Ring(RingOptions options, SpillFunction spill)
    : state_(std::make_unique<detail::RingState>(std::move(options), std::move(spill))) {}
Ring::Ring(Ring&&) noexcept = default;
Ring& Ring::operator=(Ring&&) noexcept = default;
Ring::~Ring() = default;

void Ring::add(std::string_view key, std::string_view value, std::uint32_t partition) {
  state_->team.throw_if_failed();
  state_->rules.add(state_->adder, {key, value, partition});
}

void Ring::flush() {
  state_->adder.flush();
  state_->collector.spill_now(0);
}

double Ring::blocked_seconds() const { return state_->collector.blocked_seconds(); }

}  // namespace spillway::parts
