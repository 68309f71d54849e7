// Merges that only slices can spread over threads: of streams, and under a limit.
#include <gmock/gmock.h>
#include <spillway/sort_files.h>

#include <random>

#include "libsort/base/machine.h"
#include "libsort/io/io.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

using Lines = std::vector<std::string>;

std::string joined(std::span<const std::string> lines) {
  std::string text;
  for (const std::string& line : lines) text.append(line) += '\n';
  return text;
}

Lines random_lines(std::mt19937& random, std::size_t count, unsigned keys) {
  Lines lines(count);
  for (std::string& line : lines)
    line = std::to_string(1'000'000 + random() % keys) + std::string(40, 'x');
  return lines;
}

// Takes the least first line again and again, as GNU sort does, whether the files are in order or
// not.
Lines merged(const std::vector<Lines>& files) {
  Lines all;
  for (std::vector<std::size_t> next(files.size());;) {
    std::optional<std::size_t> least;
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (next[i] < files[i].size() && (!least || files[i][next[i]] < files[*least][next[*least]]))
        least = i;
    }
    if (!least) return all;
    all.push_back(files[*least][next[*least]++]);
  }
}

class SlicedMerges : public testing::Test {
 protected:
  // Returns the threads of the last merge.
  unsigned expect_result(std::span<const std::string> lines, unsigned threads = 4) {
    options_.output = scratch_.path("out");
    options_.locale = "C";
    options_.settings.threads = threads;
    options_.settings.temp_directories = {scratch_.path()};
    stats_ = sort_files(options_);
    EXPECT_TRUE(scratch_.read("out") == joined(lines));
    return stats_.merges.empty() ? 0 : stats_.merges.back().threads;
  }

  Scratch scratch_;
  FileSortOptions options_;
  Stats stats_;
};

// The files are too small to be searched, or are merged in passes.
TEST_F(SlicedMerges, StreamsGiveWhatOneThreadWouldWhateverIsInThem) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::vector<Lines> files(9);
    options_.inputs.clear();
    for (Lines& file : files) {
      file = random_lines(random,
                          &file == &files[2]   ? 0
                          : &file == &files[4] ? 20'000
                                               : 3000,
                          seed % 4 == 1 ? 3 : 50'000);
      std::ranges::sort(file);
    }
    if (seed % 4 == 2) std::swap(files[4][random() % 20'000], files[4][random() % 20'000]);
    if (seed % 4 == 3) files[4][12'000] += std::string(300'000, 'y');
    for (const Lines& file : files) {
      options_.inputs.push_back(scratch_.path(std::to_string(options_.inputs.size())));
      scratch_.write(std::to_string(options_.inputs.size() - 1), joined(file));
    }
    options_.merge = true;
    options_.settings.memory_bytes = 128 << 20;
    if (seed >= 4) options_.settings.merge_factor = 5;
    EXPECT_EQ(expect_result(merged(files)), 4);
  }
}

TEST_F(SlicedMerges, ALimitEndsOnItsRecordWithOrWithoutRepeats) {
  std::mt19937 random(1);
  Lines lines = random_lines(random, 150'000, 90'000);
  scratch_.write("in", joined(lines));
  options_.inputs = {scratch_.path("in")};
  options_.settings = {.memory_bytes = 16 << 20, .buffer_bytes = 2 << 20};
  std::ranges::sort(lines);
  for (const bool unique : {false, true}) {
    if (unique) lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
    options_.unique = unique;
    for (const std::size_t limit :
         {std::size_t{66'000}, lines.size() - 1, lines.size(), lines.size() + 1}) {
      SCOPED_TRACE(limit);
      options_.limit = limit;
      EXPECT_GT(expect_result(std::span(lines).first(std::min(limit, lines.size()))), 1);
    }
  }
}

// Each write takes 5 ms of its thread's time.
class CostlyWrites final : public Io {
 public:
  std::unique_ptr<IoQueue> open_queue() override { return std::make_unique<Queue>(writes); }

  std::atomic<int> writes = 0;

 private:
  struct Queue final : IoQueue {
    explicit Queue(std::atomic<int>& its_writes) : writes(its_writes) {}
    void submit(const Request& request) override {
      writes += request.writes ? 1 : 0;
      for (const std::int64_t end = thread_cpu_ns() + 5'000'000;
           request.writes && thread_cpu_ns() < end;)
        continue;
      ended.push_back(perform(request));
    }
    Completion reap() noexcept override {
      const Completion completion = ended.back();
      ended.pop_back();
      return completion;
    }

    std::atomic<int>& writes;
    std::vector<Completion> ended;
  };
};

TEST_F(SlicedMerges, TheChainHasEveryWriteOfOneFileOnAnyNumberOfThreads) {
  std::mt19937 random(1);
  Lines lines = random_lines(random, 60'000, 90'000);
  scratch_.write("in", joined(lines));
  std::ranges::sort(lines);
  options_.inputs = {scratch_.path("in")};
  for (const unsigned threads : {2, 7, 8, 16}) {
    CostlyWrites io;
    options_.host.io = &io;
    expect_result(lines, threads);
    EXPECT_GE(io.writes, threads);
    EXPECT_GE(std::ranges::find(stats_.phases, "output", &PhaseStats::name)->chain_seconds,
              0.005 * io.writes);
  }
}

}  // namespace
}  // namespace spillway::test
