// Reading a finished Sorter: in batches, by ranges, again, and while its memory is taken away.

#include <gmock/gmock.h>
#include <spillway/sorter.h>

#include <atomic>
#include <thread>

#include "tests/libsort/api/failures.h"
#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

using Entry = std::tuple<std::uint32_t, std::string, std::string>;  // Partition, key and value.
using Entries = std::vector<Entry>;

bool is_tombstone(std::string_view /*key*/, std::string_view value) { return value.ends_with('7'); }

// A sorter with random options, and what it must give.
struct Case {
  Case(Random& random, unsigned readers, bool rewindable) {
    SorterOptions options{
        .settings = {.threads = one_of(random, {1U, 2U, 4U}),
                     .buffer_bytes = one_of<std::size_t>(random, {60'000, 400'000, 20'000'000}),
                     .merge_factor = one_of<std::size_t>(random, {3, 100}),
                     .spill_block_bytes = one_of<std::size_t>(random, {4096, 65536})},
        .partitions = partitions = one_of(random, {1U, 1U, 3U, 300U}),
        .readers = readers,
        .rewindable = rewindable};
    if (random() % 2 == 0) {
      sign = -1;
      options.comparator = [](auto a, auto b) { return b.compare(a); };
      if (random() % 2 == 0)
        options.key_prefix = [](std::string_view key) {
          return key.empty() ? 256 : 255 - (key[0] & 0xff);
        };
    }
    if (random() % 3 == 0)
      options.combiner = [](auto /*key*/, std::string& value, auto next) { value = next; };
    if (random() % 3 == 0) options.drop_if = is_tombstone;
    if (readers == 0 && random() % 3 == 0) options.limit = between(random, 0, 3000);

    sorter.emplace(options);
    keys = random_keys(random, between(random, 1, 8000));
    for (const std::string& key : keys) {
      const std::string padding(random() % 1000 == 0 ? between(random, 5000, 100'000) : 0, ' ');
      const auto& [partition, same_key, value] = expected.emplace_back(
          random() % partitions, key, padding + std::to_string(expected.size()));
      sorter->add(key, value, partition);
    }
    sorter->finish();
    model(options);
  }

  [[nodiscard]] bool is_less(const std::string& a, const std::string& b) const {
    return sign > 0 ? a < b : b < a;
  }

  void model(const SorterOptions& options) {
    const auto precedes = [&](const Entry& a, const Entry& b) {
      return std::get<0>(a) != std::get<0>(b) ? std::get<0>(a) < std::get<0>(b)
                                              : is_less(std::get<1>(a), std::get<1>(b));
    };
    std::ranges::stable_sort(expected, precedes);
    Entries kept;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      if (options.combiner && i + 1 < expected.size() && !precedes(expected[i], expected[i + 1]))
        continue;
      if (options.drop_if && is_tombstone("", std::get<2>(expected[i]))) continue;
      if (kept.size() < options.limit.value_or(SIZE_MAX)) kept.push_back(expected[i]);
    }
    expected = kept;
  }

  [[nodiscard]] Entries within(const Range& range) const {
    Entries found;
    for (const auto& [partition, key, value] : expected) {
      if (partition != range.partition.value_or(partition) ||
          (range.from && is_less(key, *range.from)) || (range.to && !is_less(key, *range.to)))
        continue;
      found.emplace_back(partition, key, value);
    }
    return found;
  }

  int sign = 1;
  std::uint32_t partitions = 1;
  std::vector<std::string> keys;
  Entries expected;
  std::optional<Sorter> sorter;
};

// The memory is reclaimed between getting a batch and looking at it.
template <typename Reader>
Entries read_entries(Reader& reader, Random& random, Sorter* reclaimed = nullptr,
                     std::size_t most = SIZE_MAX) {
  Entries read;
  while (read.size() < most) {
    const std::span<const Record> batch =
        reader.next_batch(one_of<std::size_t>(random, {1, 50, SIZE_MAX}));
    if (reclaimed != nullptr && random() % 8 == 0) reclaimed->reclaim_memory();
    if (batch.empty()) break;
    for (const Record& record : batch)
      read.emplace_back(record.partition, record.key, record.value);
  }
  return read;
}

TEST(Reading, GoesOnFromDiskWheneverTheMemoryIsReclaimed) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const bool rewindable = seed % 2 == 0;
    Case sort(random, 0, rewindable);
    if (seed % 3 == 0) sort.sorter->reclaim_memory();
    if (rewindable) {
      read_entries(*sort.sorter, random, nullptr, between(random, 0, 5000));
      sort.sorter->rewind();
    }
    ASSERT_TRUE(read_entries(*sort.sorter, random, &*sort.sorter) == sort.expected)
        << "seed " << seed;
    if (!rewindable) continue;
    sort.sorter->rewind();
    ASSERT_TRUE(read_entries(*sort.sorter, random) == sort.expected) << "seed " << seed;
  }
}

TEST(Reading, ALongRecordThatIsHeldDoesNotKeepTheMemory) {
  Sorter sorter({.settings = {.memory_bytes = 64 << 20}});
  for (int n = 0; n < 200; ++n) sorter.add(std::to_string(n), std::string(100'000, 'v'));
  sorter.finish();
  const Record held = sorter.next().value_or(Record());
  EXPECT_GT(sorter.reclaim_memory(), 10 << 20);
  EXPECT_TRUE(held.key == "0" && held.value == std::string(100'000, 'v'));
  EXPECT_EQ(sorter.next().value_or(Record()).key, "1");
}

TEST(Reading, AReaderGivesExactlyItsRange) {
  for (std::uint64_t seed = 100; seed < 130; ++seed) {
    Random random(seed);
    Case sort(random, 1, false);
    for (int round = 0; round < 8; ++round) {
      const auto bound = [&]() -> std::optional<std::string> {
        if (random() % 3 == 0) return std::nullopt;
        return sort.keys[random() % sort.keys.size()] + (random() % 2 == 0 ? "" : "b");
      };
      const Range range =
          round == 0 ? Range() : Range{random() % sort.partitions, bound(), bound()};
      Sorter::Reader reader = sort.sorter->reader(range);
      read_entries(reader, random, nullptr, 3);
      reader.rewind();
      ASSERT_TRUE(read_entries(reader, random, round > 4 ? &*sort.sorter : nullptr) ==
                  sort.within(range))
          << "seed " << seed << ", round " << round;
    }
  }
}

TEST(Reading, ReadersRunSideBySideWhileAnotherThreadReclaims) {
  for (std::uint64_t seed = 200; seed < 212; ++seed) {
    Random random(seed);
    Case sort(random, 3, false);
    const std::vector<Range> ranges = sort.sorter->ranges(3);
    std::vector<Entries> parts(ranges.size());
    {
      std::vector<std::jthread> threads;
      for (std::size_t i = 0; i < ranges.size(); ++i) {
        threads.emplace_back([&, i] {
          Random own(i);
          Sorter::Reader reader = sort.sorter->reader(ranges[i]);
          parts[i] = read_entries(reader, own);
        });
      }
      ASSERT_TRUE(read_entries(*sort.sorter, random, &*sort.sorter) == sort.expected)
          << "seed " << seed;
    }
    Entries all;
    for (const Entries& part : parts) all.insert(all.end(), part.begin(), part.end());
    ASSERT_TRUE(all == sort.within({0})) << "seed " << seed;
  }
}

TEST(Reading, RangesAreBalancedAndAReaderReadsLittleBeyondItsOwn) {
  constexpr int kRecords = 200'000;
  Sorter sorter(
      {.settings = {.buffer_bytes = 4'000'000, .spill_block_bytes = 16384}, .readers = 1});
  for (int i = 0; i < kRecords; ++i)
    sorter.add(std::to_string(std::int64_t{i} * 7919 % kRecords), std::string(50, 'v'));
  sorter.finish();
  const std::vector<Range> ranges = sorter.ranges(8);
  ASSERT_EQ(ranges.size(), 8);
  for (const Range& range : ranges) {
    int count = 0;
    for (Sorter::Reader reader = sorter.reader(range); reader.next();) ++count;
    EXPECT_NEAR(count, kRecords / 8.0, kRecords / 40.0);
  }
  const auto counters = sorter.stats().counters;
  EXPECT_GT(counters.at("FILE_BYTES_WRITTEN"), 8'000'000);
  EXPECT_LT(counters.at("FILE_BYTES_READ"), counters.at("FILE_BYTES_WRITTEN") * 3 / 2);
}

TEST(Reading, APrefixSparesTheComparatorAndLetsAllThreadsMerge) {
  std::atomic<int> calls = 0;
  Sorter sorter({.settings = {.threads = 3, .buffer_bytes = 2'000'000},
                 .comparator = [&](auto a, auto b) { return ++calls, a.compare(b); },
                 .key_prefix = [](std::string_view key) { return std::stoull(std::string(key)); }});
  for (std::int64_t i = 0; i < 100'000; ++i)
    sorter.add(std::to_string(100'000 + i * 7919 % 100'000), std::string(50, 'v'));
  sorter.finish();
  for (int i = 0; i < 100'000; ++i)
    ASSERT_EQ(sorter.next().value().key, std::to_string(100'000 + i));
  EXPECT_EQ(calls, 0);
  EXPECT_EQ(sorter.stats().merges.back().threads, 3);
}

TEST(Reading, CallsOutOfTurnAreRefusedAndAReaderMayOutliveItsSorter) {
  const auto refused = fails_with(ErrorCode::invalid_argument);
  EXPECT_THAT([] { Sorter({.limit = 1, .readers = 1}); }, refused);
  EXPECT_THAT([] { Sorter({.key_prefix = [](auto) { return 0; }}); }, refused);
  EXPECT_THAT([] { Sorter({.settings = {.memory_bytes = 4 << 20}, .readers = 100}); }, refused);
  Sorter plain;
  plain.finish();
  EXPECT_THAT([&] { plain.rewind(); }, refused);
  EXPECT_THAT([&] { return plain.reader(); }, refused);

  std::optional<Sorter> sorter(SorterOptions{.partitions = 2, .readers = 1});
  EXPECT_THAT([&] { return sorter->reader(); }, refused);
  sorter->finish();
  EXPECT_THAT([&] { return sorter->reader({.from = "a"}); }, refused);
  EXPECT_THAT([&] { return sorter->reader({.partition = 2}); }, refused);
  Sorter::Reader reader = sorter->reader();
  EXPECT_THAT([&] { return sorter->reader(); }, refused);
  sorter.reset();
  EXPECT_THAT([&] { reader.next(); }, fails_with(ErrorCode::cancelled));
}

}  // namespace
}  // namespace spillway::test
