#include <gmock/gmock.h>

#include <filesystem>

#include "libsort/base/errors.h"
#include "libsort/base/machine.h"
#include "libsort/base/settings_table.h"
#include "libsort/engine/plan.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

// A directory that stands for the root of a machine.
class FakeRoot : public testing::Test {
 protected:
  void put(const std::string& path, std::string_view text) const {
    std::filesystem::create_directories(std::filesystem::path(root_.path(path)).parent_path());
    root_.write(path, text);
  }
  [[nodiscard]] Machine machine() const { return Machine(root_.path()); }

 private:
  Scratch root_;
};

TEST_F(FakeRoot, TheTightestAncestorOfAVersion2GroupSetsTheLimits) {
  put("proc/meminfo", "MemTotal: 9000000 kB\nMemAvailable:    8000000 kB\n");
  put("proc/self/cgroup", "0::/jobs/mine\n");
  put("proc/self/mountinfo", "30 20 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
  put("sys/fs/cgroup/jobs/memory.max", "209715200\n");
  put("sys/fs/cgroup/jobs/memory.stat", "anon 41943040\nfile 99999999\nshmem 10485760\n");
  put("sys/fs/cgroup/jobs/mine/memory.max", "max\n");
  put("sys/fs/cgroup/jobs/mine/cpu.max", "50000 100000\n");
  EXPECT_EQ(machine().total_memory_bytes(), 200 * kMiB);
  EXPECT_EQ(machine().free_memory_bytes(), 150 * kMiB);
  EXPECT_EQ(machine().cores(), 1);
}

TEST_F(FakeRoot, AHybridHostIsReadFromItsVersion1Controllers) {
  put("proc/meminfo", "MemAvailable: 102400 kB\n");
  put("proc/self/cgroup", "5:memory:/box\n4:cpu,cpuacct:/box\n0::/\n");
  put("proc/self/mountinfo",
      "29 20 0:25 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
      "30 20 0:26 /box /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
      "31 20 0:27 /box /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "314572800\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(machine().total_memory_bytes(), 300 * kMiB);
  EXPECT_EQ(machine().free_memory_bytes(), 100 * kMiB);
  EXPECT_EQ(machine().cores(), 1);
}

TEST(Settings, OldAndNewNamesAreOneSetting) {
  Settings settings;
  settings.set("io.sort.mb", " 64 ");
  EXPECT_EQ(settings.buffer_bytes, 64 * kMiB);
  settings.set("mapreduce.task.io.sort.mb", "auto");
  EXPECT_EQ(settings.buffer_bytes, std::nullopt);
  settings.set("mapred.map.output.compression.codec", "org.apache.hadoop.io.compress.Lz4Codec");
  EXPECT_EQ(settings.spill_codec, "lz4");
}

TEST(Settings, ABadValueNamesTheRange) {
  for (const char* value : {"0", "1.5", "nan", "0.5x", ""}) {
    EXPECT_THAT(
        [&] { Settings().set("io.sort.spill.percent", value); },
        ThrowsMessage<Error>(AllOf(HasSubstr("io.sort.spill.percent"), HasSubstr("0.001 to 1"))));
  }
  EXPECT_THAT([] { Settings().set("io.sort.mib", "1"); },
              ThrowsMessage<Error>(HasSubstr("io.sort.mb")));
  EXPECT_THROW(validate({.merge_factor = 1}), Error);
}

TEST(Settings, TheReferencePageListsEveryOneAsTheTableHasIt) {
  const std::string page = read_file(source_path("docs/tuning.md"));
  for (const SettingInfo& setting : settings_table()) {
    for (const std::string_view text :
         {setting.name, setting.alias, setting.values, setting.help}) {
      EXPECT_THAT(page, HasSubstr(std::string(text)));
    }
  }
}

TEST(Plan, TheBudgetIsClampedToTheMachineAndTheDefaultLeavesRoomForOthers) {
  const Machine machine;
  EXPECT_LT(make_plan({.memory_bytes = SIZE_MAX}, {}).budget_bytes, machine.total_memory_bytes());
  EXPECT_LE(make_plan({}, {}).budget_bytes, machine.total_memory_bytes() / 4);
}

TEST(Plan, ABufferSizeIsMetExactlyOrRefused) {
  Settings settings{.memory_bytes = 128 * kMiB, .threads = 16, .buffer_bytes = 100 * kMiB};
  EXPECT_EQ(make_plan(settings, {}).collector.ring_bytes, 100 * kMiB);
  settings.buffer_bytes = 128 * kMiB;
  EXPECT_THAT([&] { make_plan(settings, {}); },
              ThrowsMessage<Error>(HasSubstr("io.sort.mb of 128 MiB")));
}

TEST(Errors, UsersTextCannotControlATerminal) {
  EXPECT_EQ(in_quotes("é\x1b[2J\xc2\x9b"), "'é\\x1b[2J\\xc2\\x9b'");
}

}  // namespace
}  // namespace spillway::test
