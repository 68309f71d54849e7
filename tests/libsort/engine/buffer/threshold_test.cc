// When spills start and what they hold. A gate in the I/O back end holds a spill back, so nothing
// here depends on timing.

#include <gmock/gmock.h>

#include <future>

#include "libsort/engine/engine.h"
#include "tests/libsort/test_io.h"

namespace spillway::test {
namespace {

constexpr std::size_t kRingBytes = 1 * kMiB;
constexpr std::size_t kRecordBytes = 112;
constexpr double kRingRecords = static_cast<double>(kRingBytes) / (kRecordBytes + sizeof(Entry));

class Thresholds : public testing::Test {
 protected:
  void TearDown() override { open_gate(); }

  void start(Settings settings) {
    settings.buffer_bytes = kRingBytes;
    settings.threads = settings.threads.value_or(2);
    io_.before = [opened = gate_.get_future().share()](const IoQueue::Request& /*request*/) {
      opened.wait();
      return 0;
    };
    engine_.emplace(
        context_.emplace(make_plan(settings, {.adders = 1}), Hooks{.host = {.io = &io_}}),
        MergeRules{schema_});
  }

  void open_gate() {
    if (!std::exchange(gate_is_open_, true)) gate_.set_value();
  }

  void add(double records, std::size_t bytes = kRecordBytes) {
    for (std::size_t i = 0; i < static_cast<std::size_t>(records); ++i) {
      std::string record = std::to_string(++added_ * 7919 % 10007);
      record.resize(bytes, '.');
      record.copy(engine_->adder().add(record.size()), record.size());
    }
  }

  std::vector<SpillStats> finish() {
    engine_->finish(0);
    std::size_t count = 0;
    for (std::string_view record; engine_->next(record);) ++count;
    EXPECT_EQ(count, added_);
    return engine_->stats().spills;
  }

  static double share(const SpillStats& spill) {
    return static_cast<double>(spill.records) / kRingRecords;
  }

  UnrulyIo io_;
  std::promise<void> gate_;
  bool gate_is_open_ = false;
  Order order_;
  Schema schema_{order_};
  std::optional<Context> context_;
  std::optional<Engine> engine_;
  std::size_t added_ = 0;
};

TEST_F(Thresholds, CollectionGoesOnDuringASpillAndTheNextHoldsAllThatCameMeanwhile) {
  start({.spill_percent = 0.33});
  add(0.99 * kRingRecords);  // It would hang here if crossing the threshold blocked.
  EXPECT_EQ(engine_->stats().blocked_seconds, 0);
  EXPECT_THAT(engine_->stats().spills, testing::IsEmpty());
  open_gate();
  {
    Team::Lock lock = context_->team.lock();
    context_->team.wait(lock, [&] { return context_->meter.spilled_records > 0; });
  }
  add(0.2 * kRingRecords);
  const std::vector<SpillStats> spills = finish();
  ASSERT_GE(spills.size(), 2);
  EXPECT_EQ(spills[0].records, static_cast<std::uint64_t>(0.33 * kRingRecords));
  EXPECT_EQ(spills[0].trigger, SpillTrigger::threshold);
  EXPECT_NEAR(share(spills[1]), 0.66, 0.07);  // Less by the two chunks that were not sorted yet.
}

// A team of one gets to a spill only when it can collect no more: the slowest spill there is.
TEST_F(Thresholds, TheProducerBlocksOnAFullRingAndThatTimeIsCounted) {
  start({.threads = 1, .spill_percent = 0.33});
  open_gate();
  add(2.2 * kRingRecords);
  EXPECT_GT(engine_->stats().blocked_seconds, 0);
  const std::vector<SpillStats> spills = finish();
  ASSERT_GE(spills.size(), 4);
  for (std::size_t i = 0; i < 4; ++i) EXPECT_NEAR(share(spills[i]), i % 2 ? 0.67 : 0.33, 0.01) << i;
}

TEST_F(Thresholds, ARecordPercentCapsTheRecordsOfASpill) {
  start({.spill_percent = 0.8, .record_percent = 0.05});
  open_gate();
  add(20'000, 8);
  const std::vector<SpillStats> spills = finish();
  ASSERT_EQ(spills.size(), 7);
  for (const SpillStats& spill : spills) {
    EXPECT_EQ(spill.records, static_cast<std::uint64_t>(0.05 * 1 * 0.8 * 65536));
    EXPECT_EQ(spill.trigger, SpillTrigger::metadata);
  }
}

TEST_F(Thresholds, UnderARecordPercentTheDataAreaTriggersToo) {
  start({.spill_percent = 0.8, .record_percent = 0.5});
  open_gate();
  add(600, 1000);
  const SpillStats spill = finish().at(0);
  EXPECT_EQ(spill.records, static_cast<std::uint64_t>(0.5 * kRingBytes * 0.8 / 1000));
  EXPECT_EQ(spill.trigger, SpillTrigger::data);
}

TEST_F(Thresholds, WithoutARecordPercentShortRecordsWasteNothing) {
  start({});
  open_gate();
  add(50'000, 4);
  EXPECT_EQ(finish().at(0).records, static_cast<std::uint64_t>(0.8 * kRingBytes / (4 + 16)));
}

TEST_F(Thresholds, InputBelowTheThresholdIsNeverWritten) {
  start({});
  add(0.8 * kRingRecords);  // The gate stays shut.
  EXPECT_THAT(finish(), testing::IsEmpty());
}

TEST_F(Thresholds, AnOversizeRecordTriggersASpillAndThenGetsARunOfItsOwn) {
  start({});
  open_gate();
  add(10);
  add(1, kRingBytes + 1);
  add(5);
  const std::vector<SpillStats> spills = finish();
  ASSERT_EQ(spills.size(), 2);
  EXPECT_EQ(std::pair(spills[0].records, spills[0].trigger), std::pair(10UL, SpillTrigger::flush));
  EXPECT_EQ(std::pair(spills[1].bytes, spills[1].trigger),
            std::pair(kRingBytes + 1, SpillTrigger::oversize));
}

}  // namespace
}  // namespace spillway::test
