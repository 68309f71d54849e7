// What an engine that embeds Sorter relies on.

#include <gmock/gmock.h>
#include <spillway/sorter.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <deque>
#include <filesystem>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "tests/libsort/api/failures.h"
#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

constexpr std::size_t kMiB = 1 << 20;

// Numbers in a shuffled order, as keys of one length with values of 200 bytes.
template <typename Target>
void add_numbers(Target& target, std::uint64_t first, std::uint64_t last, std::uint64_t all) {
  const std::string value(200, 'v');
  for (std::uint64_t i = first; i < last; ++i) {
    target.add(std::to_string(10'000'000 + i * 7919 % all), value);
  }
}

void expect_numbers(Sorter& sorter, std::uint64_t all) {
  sorter.finish();
  std::uint64_t count = 0;
  while (const auto record = sorter.next()) {
    ASSERT_TRUE(record->key == std::to_string(10'000'000 + count++) && record->value.size() == 200);
  }
  EXPECT_EQ(count, all);
}

std::ptrdiff_t threads_of_this_process() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

TEST(Producers, AddSideBySideAndEachKeepsItsOwnOrder) {
  constexpr unsigned kProducers = 4;
  constexpr int kEach = 20'000;
  for (const unsigned threads : {1, 2, 5}) {
    Sorter sorter(
        {.settings = {.threads = threads, .buffer_bytes = 200'000}, .producers = kProducers});
    std::vector<std::jthread> adding;
    for (unsigned number = 0; number < kProducers; ++number) {
      adding.emplace_back([&sorter, number] {
        Sorter::Producer producer = sorter.producer();
        for (int i = 0; i < kEach; ++i) {
          const std::string value = std::to_string(number) + std::to_string(i) +
                                    std::string(i % 5000 == 1 ? 40'000 * (i / 5000 + 3) : 0, ' ');
          producer.add(std::to_string(i % 10), value);
        }
      });
    }
    for (int i = 0; i < 20; ++i) sorter.reclaim_memory();
    adding.clear();
    sorter.finish();
    std::map<std::pair<std::string, char>, int> seen;
    while (const auto record = sorter.next()) {
      int& count = seen[{std::string(record->key), record->value[0]}];
      ASSERT_EQ(std::stoi(std::string(record->value.substr(1))),
                10 * count++ + record->key[0] - '0');
    }
    EXPECT_THAT(seen, testing::AllOf(testing::SizeIs(10 * kProducers),
                                     testing::Each(testing::Pair(testing::_, kEach / 10))));
  }
}

TEST(Producers, AreLimitedInNumberAndMustEndBeforeFinish) {
  Sorter sorter({.producers = 1});
  {
    Sorter::Producer producer = sorter.producer();
    producer.add("kept");
    EXPECT_THAT([&] { return sorter.producer(); }, fails_with(ErrorCode::invalid_argument));
    EXPECT_THAT([&] { sorter.finish(); }, fails_with(ErrorCode::invalid_argument));
  }
  sorter.producer().add("too");
  sorter.finish();
  EXPECT_EQ(sorter.next().value().key, "kept");
  EXPECT_EQ(sorter.next().value().key, "too");
}

TEST(Host, SpillNowWritesAllThatWasAddedAndFreesTheBuffer) {
  Sorter sorter({.settings = {.memory_bytes = 64 * kMiB}});
  EXPECT_EQ(sorter.spill_now(), 0);
  add_numbers(sorter, 0, 10'000, 20'000);
  EXPECT_GT(sorter.spill_now(), 10'000 * 200);
  ASSERT_THAT(sorter.stats().spills, testing::SizeIs(1));
  EXPECT_EQ(sorter.stats().spills[0].records, 10'000);
  EXPECT_GT(sorter.progress().temp_bytes, 0);
  add_numbers(sorter, 10'000, 20'000, 20'000);
  expect_numbers(sorter, 20'000);
  EXPECT_EQ(sorter.reclaim_memory(), 0);
  EXPECT_EQ(sorter.progress().temp_bytes, 0);
}

TEST(Host, ProgressFollowsThePhases) {
  Sorter sorter({.settings = {.threads = 1, .buffer_bytes = kMiB}});
  add_numbers(sorter, 0, 40'000, 40'000);
  EXPECT_EQ(sorter.progress().phase, "collect");
  EXPECT_NEAR(static_cast<double>(sorter.progress().done_bytes), 40'000 * 212, 40'000);
  sorter.finish();
  for (int i = 0; i < 20'000; ++i) sorter.next();
  const Progress progress = sorter.progress();
  EXPECT_EQ(progress.phase, "output");
  EXPECT_NEAR(static_cast<double>(progress.done_bytes) / static_cast<double>(progress.total_bytes),
              0.5, 0.1);
  while (sorter.next()) {
  }
  EXPECT_EQ(sorter.progress().phase, "");
  EXPECT_EQ(sorter.stats().counters.at("REDUCE_OUTPUT_RECORDS"), 40'000);
}

TEST(Host, CancellingFromAnotherThreadEndsEveryPhase) {
  for (const std::string_view phase : {"collect", "merge", "output"}) {
    // The combiner holds the sort in that phase until the other thread has cancelled it.
    Sorter* self = nullptr;
    const auto cancel_in_phase = [&](auto /*key*/, std::string& /*value*/, auto /*next*/) {
      if (self->progress().phase == phase) std::async(&Sorter::cancel, self).wait();
    };
    Sorter sorter({.settings = {.threads = 3, .buffer_bytes = 100'000, .merge_factor = 3},
                   .combiner = cancel_in_phase});
    self = &sorter;
    const auto sort = [&] {
      add_numbers(sorter, 0, 5'000, 100);
      for (sorter.finish(); sorter.next();) {
      }
    };
    EXPECT_THAT(sort, fails_with(ErrorCode::cancelled)) << phase;
    EXPECT_EQ(sorter.progress().phase, phase);
    EXPECT_THAT([&] { sorter.add("more"); }, fails_with(ErrorCode::cancelled));
  }
}

TEST(SharedBudget, ALoneSorterHasMostOfItAndSeveralStayWithinIt) {
  const auto budget = std::make_shared<MemoryBudget>(32 * kMiB);
  const SorterOptions options{.settings = {.threads = 2}, .budget = budget};
  Sorter idle(options);
  add_numbers(idle, 0, 90'000, 90'000);  // 20 MB.
  EXPECT_THAT(idle.stats().spills, testing::IsEmpty());
  EXPECT_GT(budget->used_bytes(), 20'000'000);

  std::vector<std::jthread> others(3);
  for (std::jthread& other : others) {
    other = std::jthread([&] {
      Sorter sorter(options);
      add_numbers(sorter, 0, 100'000, 100'000);
      expect_numbers(sorter, 100'000);
    });
  }
  others.clear();
  EXPECT_THAT(idle.stats().spills, testing::Not(testing::IsEmpty()));
  expect_numbers(idle, 90'000);
  EXPECT_EQ(budget->used_bytes(), 0);
}

TEST(SharedBudget, FinishedSortersGiveTheirMemoryBack) {
  const auto budget = std::make_shared<MemoryBudget>(64 * kMiB);
  std::vector<Sorter> sorters;
  while (sorters.size() < 5) {
    Sorter& sorter = sorters.emplace_back(SorterOptions{.budget = budget});
    add_numbers(sorter, 0, 90'000, 90'000);  // 20 MB.
    sorter.finish();
    ASSERT_LE(budget->used_bytes(), budget->total_bytes());
  }
  const std::size_t used_bytes = budget->used_bytes();
  EXPECT_GT(sorters.back().reclaim_memory(), 20'000'000);
  EXPECT_LT(budget->used_bytes(), used_bytes - 20'000'000);
  for (Sorter& sorter : sorters) expect_numbers(sorter, 90'000);
  EXPECT_EQ(budget->used_bytes(), 0);
}

TEST(SharedBudget, HasRoomForOneSorterInEvery8MiBWhateverTheyDo) {
  for (const std::size_t count : {1, 2, 6}) {
    const auto budget = std::make_shared<MemoryBudget>(count * 8 * kMiB);
    std::vector<Sorter> sorters;
    while (sorters.size() < count) {
      Sorter& sorter =
          sorters.emplace_back(SorterOptions{.settings = {.threads = 8}, .budget = budget});
      const std::uint64_t records = sorters.size() % 2 == 0 ? 50'000 : 150'000;
      add_numbers(sorter, 0, records, records);
      sorter.finish();
      ASSERT_EQ(sorter.next().value().key, "10000000");
      ASSERT_LE(budget->used_bytes(), budget->total_bytes());
    }
    for (int key = 10'000'001; key < 10'050'000; ++key) {
      for (Sorter& sorter : sorters) ASSERT_TRUE(sorter.next().value().key == std::to_string(key));
    }
  }
  for (const std::optional<std::uint64_t> limit : {std::optional<std::uint64_t>(), {1'000'000}}) {
    const auto budget = std::make_shared<MemoryBudget>(1024 * kMiB);
    std::vector<Sorter> sorters;
    while (sorters.size() < 128)
      sorters.emplace_back(
          SorterOptions{.settings = {.threads = 64}, .limit = limit, .budget = budget});
  }
}

TEST(Host, AnErrorHasItsNumberAndItsPathAndNamesTheSetting) {
  Sorter sorter({.settings = {.temp_directories = {"/nonexistent"}}});
  sorter.add("key");
  EXPECT_THAT(
      [&] { sorter.spill_now(); },
      testing::Throws<Error>(testing::AllOf(
          testing::Property(&Error::error_number, ENOENT),
          testing::Property(&Error::path, "/nonexistent"),
          testing::Property(&Error::what, testing::HasSubstr("Settings::temp_directories")))));
  EXPECT_THAT([] { Sorter({.settings = {.memory_bytes = 8 * kMiB, .buffer_bytes = 8 * kMiB}}); },
              fails_with(ErrorCode::invalid_argument, "Settings::memory_bytes"));
}

TEST(SharedBudget, IsKeptWhileOneSorterFeedsAnother) {
  const auto budget = std::make_shared<MemoryBudget>(24 * kMiB);
  Sorter first({.budget = budget});
  Sorter second({.budget = budget});
  add_numbers(first, 0, 150'000, 150'000);
  first.finish();
  while (const auto record = first.next()) {
    second.add(record->key, record->value);
    ASSERT_LE(budget->used_bytes(), budget->total_bytes());
  }
  EXPECT_THAT(second.stats().spills,
              testing::SizeIs(testing::AllOf(testing::Gt(0), testing::Lt(8))));
  expect_numbers(second, 150'000);
}

TEST(SharedBudget, RefusesASorterThatItHasNoRoomForAndOutlastsOneThatFails) {
  const auto budget = std::make_shared<MemoryBudget>(16 * kMiB);
  std::vector<Sorter> sorters;
  const auto add_many = [&] {
    while (sorters.size() < 100) sorters.emplace_back(SorterOptions{.budget = budget});
  };
  EXPECT_THAT(add_many, fails_with(ErrorCode::no_memory));
  sorters.clear();

  Sorter doomed({.settings = {.temp_directories = {"/nonexistent"}}, .budget = budget});
  Sorter healthy({.budget = budget});
  add_numbers(doomed, 0, 36'000, 36'000);
  add_numbers(healthy, 0, 60'000, 60'000);
  expect_numbers(healthy, 60'000);
  EXPECT_THAT([&] { doomed.finish(); }, fails_with(ErrorCode::io));
}

TEST(SharedBudget, TakesSortersWithABufferOrALimitAndCountsLongRecords) {
  const auto budget = std::make_shared<MemoryBudget>(1024 * kMiB);
  Sorter small({.settings = {.threads = 1, .buffer_bytes = kMiB}, .budget = budget});
  Sorter limited({.settings = {.threads = 1}, .limit = 10, .budget = budget});
  EXPECT_LT(budget->used_bytes(), 64 * kMiB);

  Sorter sorter({.settings = {.threads = 1}, .budget = budget});
  const std::size_t before = budget->used_bytes();
  sorter.add("key", std::string(20 * kMiB, 'v'));
  EXPECT_GT(budget->used_bytes(), before + 20 * kMiB);
  EXPECT_GT(sorter.reclaim_memory(), 20 * kMiB);
}

TEST(Host, TheEndOfTheOutputLeavesNoDescriptor) {
  const auto descriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto before = descriptors();
  Sorter sorter({.settings = {.threads = 3, .buffer_bytes = kMiB}});
  add_numbers(sorter, 0, 30'000, 30'000);
  expect_numbers(sorter, 30'000);
  EXPECT_EQ(descriptors(), before);
  EXPECT_FALSE(sorter.next());
}

TEST(Producers, MayOutliveTheirSorter) {
  Sorter::Producer producer = Sorter({.producers = 1}).producer();
  EXPECT_THAT([&] { producer.add("late"); }, fails_with(ErrorCode::cancelled));
}

class Pool final : public ThreadPool {
 public:
  enum class Manner { thread_for_each, within_the_call, when_it_is_too_late };

  explicit Pool(Manner manner) : manner_(manner) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() override {
    for (const auto& task : late_) task();
  }

  void submit(std::function<void()> task) override {
    ++tasks;
    if (manner_ == Manner::within_the_call) return task();
    const std::lock_guard lock(mutex_);
    if (manner_ == Manner::when_it_is_too_late) return late_.push_back(std::move(task));
    threads_.emplace_back(std::move(task));
  }

  std::atomic<int> tasks = 0;

 private:
  const Manner manner_;
  std::mutex mutex_;
  std::vector<std::function<void()>> late_;
  std::vector<std::jthread> threads_;
};

TEST(Host, APoolProvidesAllThreadsHoweverItRunsItsTasks) {
  using enum Pool::Manner;
  for (const Pool::Manner manner : {within_the_call, when_it_is_too_late, thread_for_each}) {
    Pool pool(manner);
    const auto threads_before = threads_of_this_process();
    Sorter sorter({.settings = {.threads = 4, .buffer_bytes = 4 * kMiB, .io = IoBackend::sync},
                   .host = {.pool = &pool}});
    add_numbers(sorter, 0, 60'000, 60'000);
    expect_numbers(sorter, 60'000);
    EXPECT_GT(pool.tasks, 0);
    if (manner != thread_for_each) {
      EXPECT_EQ(threads_of_this_process(), threads_before);
    }
  }
}

TEST(Host, OneThreadMeansNoOther) {
  const auto threads_before = threads_of_this_process();
  Sorter sorter({.settings = {.threads = 1, .buffer_bytes = kMiB}});
  add_numbers(sorter, 0, 30'000, 30'000);
  expect_numbers(sorter, 30'000);
  EXPECT_EQ(threads_of_this_process(), threads_before);
}

// Its memory is never zero.
class CountingAllocator final : public Allocator {
 public:
  void* allocate(std::size_t size) override {
    const std::lock_guard lock(mutex_);
    if (allowed-- == 0) return nullptr;
    peak_bytes = std::max(peak_bytes, bytes += size);
    return std::memset(std::aligned_alloc(kAlignment, size), 0xa5, size);
  }
  void deallocate(void* address, std::size_t size) noexcept override {
    const std::lock_guard lock(mutex_);
    bytes -= size;
    std::free(address);
  }

  std::size_t bytes = 0;
  std::size_t peak_bytes = 0;
  int allowed = -1;

 private:
  std::mutex mutex_;
};

TEST(Host, AnAllocatorSeesTheBudgetAndNoMore) {
  for (const std::uint64_t records : {10'000, 25'000, 200'000}) {
    CountingAllocator allocator;
    Sorter sorter(
        {.settings = {.memory_bytes = 12 * kMiB, .threads = 2}, .host = {.allocator = &allocator}});
    add_numbers(sorter, 0, records, records);
    expect_numbers(sorter, records);
    EXPECT_THAT(allocator.peak_bytes,
                testing::AllOf(testing::Gt(8 * kMiB), testing::Le(12 * kMiB)));
    EXPECT_EQ(allocator.bytes, 0);
  }
}

TEST(Host, AnyRefusedAllocationIsAnErrorAndLeaksNothing) {
  int failures = 0;
  for (bool failed = true; failed; failures += failed ? 1 : 0) {
    CountingAllocator allocator;
    allocator.allowed = failures;
    try {
      Sorter sorter({.settings = {.threads = 2, .buffer_bytes = 100'000, .merge_factor = 3},
                     .host = {.allocator = &allocator}});
      add_numbers(sorter, 0, 2'000, 2'000);
      expect_numbers(sorter, 2'000);
      failed = false;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::no_memory);
    }
    EXPECT_EQ(allocator.bytes, 0);
  }
  EXPECT_GT(failures, 15);
}

class CountingIo final : public Io {
 public:
  std::unique_ptr<IoQueue> open_queue() override { return std::make_unique<Queue>(*this); }

  std::atomic<std::uint64_t> written_bytes = 0;

 private:
  struct Queue final : IoQueue {
    explicit Queue(CountingIo& its_io) : io(its_io) {}

    void submit(const Request& request) noexcept override {
      const auto offset = static_cast<off_t>(request.offset);
      const ssize_t moved = request.writes ? pwrite(request.fd, request.data, request.size, offset)
                                           : pread(request.fd, request.data, request.size, offset);
      io.written_bytes += request.writes ? moved : 0;
      done.push_back({request.tag, moved});
    }
    Completion reap() noexcept override {
      const Completion completion = done.back();
      done.pop_back();
      return completion;
    }

    CountingIo& io;
    std::vector<Completion> done;
  };
};

TEST(Host, ABackEndCarriesEveryByte) {
  CountingIo io;
  Sorter sorter({.settings = {.buffer_bytes = kMiB}, .host = {.io = &io}});
  add_numbers(sorter, 0, 20'000, 20'000);
  expect_numbers(sorter, 20'000);
  EXPECT_GT(io.written_bytes, 0);
  EXPECT_EQ(io.written_bytes, sorter.stats().counters.at("FILE_BYTES_WRITTEN"));
}

}  // namespace
}  // namespace spillway::test
