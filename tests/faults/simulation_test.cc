// Sorts on a disk that reorders and shortens transfers, flips bits, and loses power.
// SPILLWAY_SEED=N repeats the case that a failure names, and SPILLWAY_SEEDS=N runs that many.
#include <gmock/gmock.h>

#include <mutex>

#include "tests/faults/sample_sort.h"
#include "tests/faults/system.h"
#include "tests/faults/volatile_disk.h"
#include "tests/libsort/test_io.h"

namespace spillway::test {
namespace {

class World {
 public:
  explicit World(std::uint64_t seed)
      : random_(seed), sample_(scratch_, seed, between(random_, 2000, 9000)) {
    std::filesystem::create_directory(disk_path_);
    scratch_.write("disk/out", "old\n");
    request = sample_.request(disk_path_, one_of(random_, {1U, 1U, 2U, 4U}));
    request.settings.buffer_bytes = between(random_, 12, 60) * kKiB;
    request.settings.spill_percent = one_of(random_, {0.5, 0.8, 1.0});
    request.settings.merge_factor = one_of<std::size_t>(random_, {2, 3, 100});
    request.settings.compress_spills = random_() % 3 == 0;
    request.settings.spill_codec = "lz4";
    request.hooks.host.io = &io_;
    request.hooks.warn = [this](const std::string& warning) { warnings.push_back(warning); };
    io_.shortens = true;
    io_.seed = static_cast<std::uint32_t>(random_());
  }

  void make_resumable() { request.resume_directory = disk_path_ + "/state"; }

  // One write in so many to a run stores a wrong bit.
  void flip_bits(std::size_t odds) {
    io_.before = [this, odds](const IoQueue::Request& transfer) {
      const std::lock_guard lock(mutex_);
      const bool is_frame = std::string_view(transfer.data, transfer.size).starts_with("SPWR");
      if (transfer.writes && is_frame && odds > 0 && random_() % odds == 0) {
        transfer.data[random_() % transfer.size] ^= static_cast<char>(1 << random_() % 8);
      }
      return 0;
    };
  }

  // Cuts the power at some call, or just after the end. Returns whether the sort had succeeded.
  bool sort_until_power_cut() {
    VolatileDisk disk(disk_path_, random_());
    std::size_t calls_left = between(random_, 0, one_of<std::size_t>(random_, {20, 200, 600}));
    bool is_cut = false;
    bool has_succeeded = false;
    try {
      const Interceptor interceptor([&](Call call, int fd) {
        if (call == Call::allocation || call == Call::read) return false;
        const std::lock_guard lock(mutex_);
        if (!is_cut && calls_left-- == 0) {
          disk.cut_power();
          is_cut = true;
        }
        if (!is_cut && call == Call::sync) disk.note_sync(fd);
        return is_cut;
      });
      sort_request(request);
      has_succeeded = !is_cut;
    } catch (const Error& error) {
      EXPECT_TRUE(is_cut) << error.what();
    }
    if (!is_cut) disk.cut_power();
    disk.reboot();
    return has_succeeded;
  }

  [[nodiscard]] bool has_old_output() const { return scratch_.read("disk/out") == "old\n"; }
  [[nodiscard]] bool has_result() const { return scratch_.read("disk/out") == sample_.sorted(); }
  [[nodiscard]] bool has_state() const {
    return std::filesystem::exists(disk_path_ + "/state/spillway-manifest");
  }

  SortRequest request;
  std::vector<std::string> warnings;

 private:
  const Scratch scratch_;
  const std::string disk_path_ = scratch_.path("disk");
  std::mutex mutex_;
  Random random_;
  const SampleSort sample_;
  UnrulyIo io_;
};

// play() tells whether the case came to what the test is about, as a fair share must.
void for_each_world(const std::function<bool(World&)>& play) {
  const char* const only = std::getenv("SPILLWAY_SEED");
  const char* const many = std::getenv("SPILLWAY_SEEDS");
  const std::uint64_t first = only ? std::stoull(only) : 0;
  const std::uint64_t count = only ? 1 : many ? std::stoull(many) : 100;
  std::uint64_t telling = 0;
  for (std::uint64_t seed = first; seed < first + count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("SPILLWAY_SEED=" + std::to_string(seed));
    World world(seed);
    telling += play(world) ? 1 : 0;
  }
  EXPECT_GE(telling, count / 10);
}

TEST(Simulation, AfterAPowerCutASyncedOutputIsTheOldOrTheNew) {
  for_each_world([](World& world) {
    world.request.output.sync = true;
    const bool has_succeeded = world.sort_until_power_cut();
    EXPECT_TRUE(world.has_result() || (!has_succeeded && world.has_old_output()));
    return has_succeeded;
  });
}

TEST(Simulation, PowerCutsDamageNoSavedRunAndTheSortGoesOn) {
  for_each_world([](World& world) {
    world.make_resumable();
    for (int cuts = 0; cuts < 3; ++cuts) {
      if (world.sort_until_power_cut()) {
        EXPECT_TRUE(world.has_result());
        return false;
      }
      EXPECT_TRUE(world.has_result() || world.has_old_output());
    }
    const Stats stats = sort_request(world.request);
    EXPECT_TRUE(world.has_result());
    EXPECT_FALSE(world.has_state());
    EXPECT_THAT(world.warnings, testing::IsEmpty());
    return stats.spills.at(0).trigger == SpillTrigger::resumed;
  });
}

TEST(Simulation, AFlippedBitIsReportedAndAResumedSortMakesItsRunAgain) {
  for_each_world([](World& world) {
    world.make_resumable();
    world.flip_bits(12);
    try {
      sort_request(world.request);
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::corrupt) << error.what();
      EXPECT_TRUE(world.has_old_output());
      world.flip_bits(0);
      sort_request(world.request);
    }
    EXPECT_TRUE(world.has_result());
    return !world.warnings.empty();
  });
}

}  // namespace
}  // namespace spillway::test
