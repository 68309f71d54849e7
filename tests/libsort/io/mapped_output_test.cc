#include "libsort/io/mapped_output.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <thread>

#include "libsort/base/bytes.h"
#include "libsort/io/io.h"
#include "libsort/io/temp_directories.h"
#include "tests/libsort/records.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

class MappedOutputTest : public testing::Test {
 protected:
  Scratch scratch_;
  File file_ = create_temp_file(scratch_.path());
  ChainMeter meter_;
  MappedOutput output_{file_, meter_};
};

TEST_F(MappedOutputTest, SharesPagesWithPlainWritesOfOtherThreads) {
  constexpr std::size_t kThreads = 4;
  Random random(1);
  std::string bytes(36 * kMiB + 1, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  std::vector<std::string_view> pieces;
  for (std::string_view rest = bytes; !rest.empty(); rest.remove_prefix(pieces.back().size())) {
    pieces.push_back(rest.substr(0, between(random, 1, random() % 20 == 0 ? 3 * kMiB : 9000)));
  }
  std::ranges::shuffle(pieces, random);

  const auto write_share = [&](std::size_t thread) {
    for (std::size_t i = thread; i < pieces.size(); i += kThreads) {
      const std::uint64_t offset = pieces[i].data() - bytes.data();
      if (thread == 0) {
        write_fully(plain_queue(), file_, pieces[i], offset);
      } else {
        EXPECT_TRUE(output_.try_write(offset, pieces[i]));
      }
    }
  };
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (std::size_t thread = 0; thread < kThreads; ++thread)
    threads.emplace_back(write_share, thread);
  threads.clear();
  output_.finish(bytes.size());
  EXPECT_TRUE(read_file("/proc/self/fd/" + std::to_string(file_.fd())) == bytes);
}

TEST_F(MappedOutputTest, GivesUpWithoutASignalWhereTheFileCannotGrow) {
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit small{64 * kKiB, before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  const bool has_written = output_.try_write(0, std::string(128 * kKiB, 'x'));
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &before), 0);
  EXPECT_FALSE(has_written);
  EXPECT_FALSE(output_.works());
}

}  // namespace
}  // namespace spillway::test
