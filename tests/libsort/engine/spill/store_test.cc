// The spill store, as whole sorts use it.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "libsort/io/temp_directories.h"
#include "tests/faults/sample_sort.h"
#include "tests/libsort/simulated_disks.h"

namespace spillway::test {
namespace {

class Store : public testing::Test {
 protected:
  void SetUp() override {
    const File probe = create_temp_file(scratch_.path());
    if (probe.is_in_memory() || !try_direct_writes(probe, 0)) {
      GTEST_SKIP() << "the test directory does not take direct I/O";
    }
    request_.settings = {.memory_bytes = 64 * kMiB,
                         .threads = 2,
                         .temp_directories = {scratch_.path()},
                         .buffer_bytes = 8 * kMiB};
  }

  Stats sort() const {
    Stats stats = sort_request(request_);
    EXPECT_TRUE(scratch_.read("out") == sample_.sorted());
    return stats;
  }

  // Returns the simulated seconds. A disk is named for its place in the list.
  double sort_on(SimulatedDisks& disks, std::initializer_list<const char*> models) {
    request_.settings.threads = 1;  // The clock would run on while another thread lacks a core.
    request_.settings.direct_spills = true;
    request_.settings.may_compress_spills = false;
    request_.settings.temp_directories.clear();
    for (const char* const model : models) {
      const std::string directory =
          scratch_.path(std::to_string(request_.settings.temp_directories.size()));
      std::filesystem::create_directory(directory);
      disks.add(directory, model);
      request_.settings.temp_directories.push_back(directory);
    }
    request_.hooks.host.io = &disks;
    sort();
    return disks.seconds();
  }

  Scratch scratch_;
  SampleSort sample_{scratch_, 1, 2'000'000};
  SortRequest request_ = sample_.request(scratch_.path(), 2);
};

TEST_F(Store, FilesThatFitInFreeMemoryGoThroughTheCache) {
  const StorageStats storage = sort().storage;
  EXPECT_EQ(storage.direct_input_bytes + storage.direct_spill_bytes + storage.direct_output_bytes,
            0);
  EXPECT_EQ(storage.compressed_spill_bytes, 0);
}

TEST_F(Store, FilesThatDoNotFitBypassItInBatchesThroughTheRing) {
  SPILLWAY_NEEDS(uring_is_available(), "a kernel that allows io_uring");
  const File input = File::open_input(sample_.input_path());
  ASSERT_EQ(fsync(input.fd()), 0);
  ASSERT_EQ(posix_fadvise(input.fd(), 0, 0, POSIX_FADV_DONTNEED), 0);
  request_.cache_room_bytes = 4 * kMiB;
  request_.settings.may_compress_spills = false;
  const Stats stats = sort();
  EXPECT_EQ(stats.storage.direct_input_bytes, sample_.sorted().size());
  EXPECT_EQ(stats.storage.direct_spill_bytes, stats.counters.at("FILE_BYTES_WRITTEN"));
  EXPECT_EQ(stats.storage.direct_output_bytes, sample_.sorted().size());
  EXPECT_GT(stats.storage.ring_submissions, 0);
  EXPECT_GT(stats.storage.ring_requests, stats.storage.ring_submissions);
  EXPECT_GT(stats.storage.registered_requests, 0);
  EXPECT_GT(stats.storage.write_latencies.percentile_seconds(0.5), 0);
}

TEST_F(Store, TwoDisksAreTwiceAsFastAsOne) {
  SimulatedDisks one;
  SimulatedDisks two;
  EXPECT_GT(sort_on(one, {"cloud"}) / sort_on(two, {"cloud", "cloud"}), 1.75);
}

// Each has a queue of its own, and the writes of the last spill are still on their way when the
// merge begins to read.
TEST_F(Store, EmulatedDisksOfAnyShapeLeaveTheResultAlike) {
  for (const auto& [io, threads] :
       {std::pair(IoBackend::uring, 3U), {IoBackend::uring, 1U}, {IoBackend::sync, 2U}}) {
    request_.settings.io = io;
    request_.settings.threads = threads;
    request_.settings.merge_factor = threads == 3 ? 3 : 100;
    request_.settings.temp_directories.assign(3, scratch_.path());
    request_.settings.emulated_disks = {"nvme", "sata,seek=100us", "latency=300us,iops=20000"};
    const Stats stats = sort();
    EXPECT_EQ(stats.storage.direct_spill_bytes, stats.counters.at("FILE_BYTES_WRITTEN"));
    EXPECT_GE(stats.storage.write_latencies.percentile_seconds(1), 300e-6);
  }
}

TEST(Devices, OneThatIsWaitedForHasHadItsShareWhileAnotherIsIdle) {
  const Scratch scratch;
  const StoreOptions options{
      .directories = {scratch.path(), scratch.path()},
      .block_bytes = 4 * kKiB,
      .emulated_disks = {DiskModel::parse("nvme"), DiskModel::parse("write=200K")}};
  Meter meter;
  BlockPool pool(options.block_bytes, kMiB, nullptr);
  const File file = create_temp_file(scratch.path());
  Devices devices(options, meter, nullptr, pool);
  ASSERT_NE(devices.under(0), nullptr);
  Device& slow = *devices.under(1);
  EXPECT_FALSE(devices.has_had_its_share(1));
  // It only learns from a write that has not ended before it looks.
  for (int tries = 0; tries < 100 && slow.busy_seconds() == 0; ++tries) {
    slow.writes.write(file, pool.take(), options.block_bytes,
                      slow.written_bytes.fetch_add(options.block_bytes));
    slow.writes.flush();
  }
  EXPECT_TRUE(devices.has_had_its_share(1));
  EXPECT_FALSE(devices.has_had_its_share(0));
}

TEST_F(Store, AFasterDiskGetsMore) {
  SimulatedDisks disks;
  sort_on(disks, {"cloud", "sata"});
  EXPECT_GT(disks.written_bytes(scratch_.path("1")), 1.5 * disks.written_bytes(scratch_.path("0")));
}

}  // namespace
}  // namespace spillway::test
