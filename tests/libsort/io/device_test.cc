// The model of a disk, and the queue that keeps one busy. No test here waits for the clock.
#include <gmock/gmock.h>

#include <deque>

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"
#include "libsort/io/emulated_disk.h"
#include "libsort/io/shared_queue.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::ThrowsMessage;

// In milliseconds, for a request that comes at the moment 0.
double end_of(EmulatedDisk& disk, const IoQueue::Request& request) {
  return std::chrono::duration<double, std::milli>(disk.book(request, {}).time_since_epoch())
      .count();
}

TEST(EmulatedDisk, ARequestTakesItsBytesOrItsOperationAndASeekWhileLatenciesOverlap) {
  EmulatedDisk disk(DiskModel::parse("read=100MB,write=50MB/s,iops=1000,latency=3ms,seek=8ms"));
  EXPECT_DOUBLE_EQ(end_of(disk, {.fd = 1, .size = 1'000'000}), 8 + 10 + 3);
  EXPECT_DOUBLE_EQ(end_of(disk, {.fd = 1, .size = 10, .offset = 1'000'000}), 18 + 1 + 3);
  EXPECT_DOUBLE_EQ(end_of(disk, {.writes = true, .fd = 2, .size = 1'000'000, .offset = 1'000'010}),
                   19 + 8 + 20 + 3);
}

TEST(EmulatedDisk, ThoseThatShareAFileAreOneDisk) {
  const Scratch scratch;
  const DiskModel model = DiskModel::parse("read=1MB");
  EmulatedDisk one(model, scratch.path("state"));
  EmulatedDisk other(model, scratch.path("state"));
  EXPECT_DOUBLE_EQ(end_of(one, {.size = 5000}), 5);
  EXPECT_DOUBLE_EQ(end_of(other, {.size = 2000}), 7);
}

TEST(DiskModel, APresetTakesFiguresAndAMistakeIsNamed) {
  const DiskModel disk = DiskModel::parse(" Cloud , IOPS = 16000, read=8Gbit/s");
  EXPECT_EQ(disk.requests_per_second, 16000);
  EXPECT_EQ(disk.read_bytes_per_second, 1e9);
  EXPECT_EQ(disk.write_bytes_per_second, 125 * kMiB);
  for (const auto& [text, words] : {std::pair("nvm", "did you mean 'nvme'"),
                                    {"latncy=1ms", "did you mean 'latency'"},
                                    {"read=125", "add a unit"},
                                    {"seek=8", "with its unit"},
                                    {"latency=-1ms", "expected a time"},
                                    {"read=1Gb/s", "bits or bytes"},
                                    {"iops=0", "at least 1"},
                                    {"hdd,sata", "only come first"}}) {
    EXPECT_THAT([text = text] { DiskModel::parse(text); },
                ThrowsMessage<UsageError>(HasSubstr(words)));
  }
}

TEST(DeviceGauge, LearnsASeekAndDeepensForALongStall) {
  DeviceGauge gauge;
  double now = 0;
  const auto serve = [&](bool jumps, double more_seconds) {
    gauge.count(1'000'000, jumps);
    const double since = std::exchange(now, now + 0.01 + more_seconds);
    gauge.note_wait(since, now);
  };
  gauge.start(now);
  for (int i = 0; i < 100; ++i) serve(i % 10 == 0, i % 10 == 0 ? 0.008 : 0);
  const DevicePace steady = gauge.pace(kMiB);
  EXPECT_NEAR(static_cast<double>(steady.seek_bytes), 800'000, 1000);
  serve(true, 0.09);
  EXPECT_NEAR(static_cast<double>(gauge.pace(kMiB).depth_bytes), 20'000'000, 1000);
  EXPECT_GT(gauge.pace(kMiB).request_bytes, 4 * steady.request_bytes);
}

// Ends one request for each wait, with as many bytes as `results` says, or else all.
class ScriptedDevice final : public DeviceQueue {
 public:
  void start(std::span<Request* const> requests) noexcept override {
    for (Request* const request : requests) {
      started.emplace_back(request->offset / kKiB, request->size / kKiB);
      in_flight_.push_back(request);
    }
  }
  Completion reap() noexcept override {
    Completion completion{in_flight_.front(), static_cast<std::int64_t>(in_flight_.front()->size)};
    in_flight_.pop_front();
    if (next_result_ < results.size()) completion.result = results[next_result_++];
    return completion;
  }
  std::optional<Completion> try_reap() noexcept override { return std::nullopt; }

  std::vector<std::int64_t> results;
  std::vector<std::pair<std::uint64_t, std::size_t>> started;  // Offsets and sizes, in KiB.

 private:
  std::deque<Request*> in_flight_;
  std::size_t next_result_ = 0;
};

class DeviceBacklog : public testing::Test {
 protected:
  // Of 32 KiB each.
  void read_at(std::initializer_list<std::uint64_t> offsets_kib) {
    SharedQueue::Lock lock = queue_.lock();
    for (const std::uint64_t offset : offsets_kib) {
      SharedQueue::Operation& read = reads_.emplace_back();
      read.transfer = {file_, {false, 1, memory_.data(), memory_.size(), offset * kKiB}};
      queue_.add(lock, read);
    }
    for (const SharedQueue::Operation& read : reads_)
      queue_.wait(lock, [&] { return !read.is_pending(lock); });
  }

  File file_;
  std::string memory_ = std::string(32 * kKiB, '\0');
  std::deque<SharedQueue::Operation> reads_;
  ChainMeter meter_;
  ScriptedDevice* const device_ = new ScriptedDevice();
  SharedQueue queue_{std::unique_ptr<DeviceQueue>(device_), {.before_waiting = [] {}}, meter_};
};

TEST_F(DeviceBacklog, ReadsThatWaitGoRunByRunAsFewRequests) {
  read_at({0, 1000, 2000, 3000, 1032, 2032, 1064, 2064, 1096, 1128});
  EXPECT_THAT(device_->started, ElementsAre(Pair(0, 32), Pair(1000, 128), Pair(1128, 32),
                                            Pair(2000, 96), Pair(3000, 32)));
}

TEST_F(DeviceBacklog, AShortOrFailedRequestLosesNoneOfItsParts) {
  device_->results = {40 * kKiB, -EIO};
  read_at({0, 32, 64, 96});
  EXPECT_THAT(device_->started, ElementsAre(Pair(0, 128), Pair(40, 88), Pair(64, 64)));
  for (std::size_t i = 0; i < reads_.size(); ++i) {
    EXPECT_EQ(reads_[i].transfer.has_failed(), i == 1);
    EXPECT_EQ(reads_[i].transfer.moved_bytes(), (i == 1 ? 8 : 32) * kKiB);
  }
}

}  // namespace
}  // namespace spillway::test
