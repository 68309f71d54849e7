#include <gmock/gmock.h>
#include <spillway/sorter.h>

#include <map>

#include "tests/libsort/records.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

struct Pair {
  std::uint32_t partition = 0;
  std::string key;
  std::string value;

  bool operator==(const Pair&) const = default;
};

SorterOptions random_options(Random& random) {
  SorterOptions options{.partitions = one_of<std::uint32_t>(random, {1, 1, 3, 70'000})};
  Settings& settings = options.settings;
  settings.memory_bytes = 64 << 20;
  settings.threads = one_of<unsigned>(random, {1, 2, 3, 8});
  settings.buffer_bytes = one_of<std::size_t>(random, {2'000, 9'001, 50'000, 300'000});
  settings.spill_percent = one_of(random, {0.05, 0.33, 0.8, 1.0});
  if (random() % 3 == 0) settings.record_percent = one_of(random, {0.05, 0.5, 0.9});
  settings.merge_factor = one_of<std::size_t>(random, {2, 3, 10, 100});
  settings.spill_block_bytes = 4096;
  settings.compress_spills = random() % 3 == 0;
  settings.spill_codec = one_of(random, {"lz4", "snappy", "zstd"});
  settings.direct_spills = random() % 16 == 0;
  settings.io = one_of(random, {IoBackend::uring, IoBackend::sync});
  settings.io_depth = one_of<unsigned>(random, {1, 2, 5});
  return options;
}

// Values are numbered, so a record that is lost, doubled or out of input order shows.
std::vector<Pair> random_pairs(Random& random, const SorterOptions& options) {
  const std::size_t ring_bytes = *options.settings.buffer_bytes;
  const auto most =
      static_cast<std::size_t>(static_cast<double>(ring_bytes) * *options.settings.spill_percent);
  std::vector<Pair> pairs;
  for (std::string& key :
       random_keys(random, between(random, 0, std::min<std::size_t>(most / 2, 30'000)))) {
    pairs.push_back({static_cast<std::uint32_t>(random() % 3 * (options.partitions - 1) / 2),
                     std::move(key), std::to_string(pairs.size()) + ","});
  }
  for (std::size_t i = random() % 4; i > 0 && !pairs.empty(); --i) {
    Pair& pair = pairs[random() % pairs.size()];
    (random() % 2 ? pair.key : pair.value)
        .append(between(random, ring_bytes / 3, 2 * ring_bytes), 'L');
  }
  return pairs;
}

std::vector<Pair> sort_with(Sorter& sorter, const std::vector<Pair>& pairs) {
  for (const Pair& pair : pairs) sorter.add(pair.key, pair.value, pair.partition);
  sorter.finish();
  std::vector<Pair> sorted;
  while (const auto record = sorter.next()) {
    sorted.push_back({record->partition, std::string(record->key), std::string(record->value)});
  }
  return sorted;
}

TEST(Sorter, GivesWhatStableSortGivesUnderAnySettings) {
  int with_three_passes = 0;
  int with_oversize = 0;
  int with_parallel_merges = 0;
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random(seed);
    const SorterOptions options = random_options(random);
    std::vector<Pair> pairs = random_pairs(random, options);
    Sorter sorter(options);
    const std::vector<Pair> sorted = sort_with(sorter, pairs);
    std::stable_sort(pairs.begin(), pairs.end(), [](const Pair& a, const Pair& b) {
      return std::tie(a.partition, a.key) < std::tie(b.partition, b.key);
    });
    ASSERT_TRUE(sorted == pairs);

    const Stats stats = sorter.stats();
    const std::size_t factor = *options.settings.merge_factor;
    with_three_passes += stats.spills.size() > factor * factor ? 1 : 0;
    for (const SpillStats& spill : stats.spills)
      with_oversize += spill.trigger == SpillTrigger::oversize;
    for (const MergeStats& merge : stats.merges) {
      EXPECT_LE(merge.inputs, factor);
      with_parallel_merges += merge.threads > 1 ? 1 : 0;
    }
    EXPECT_EQ(stats.counters.at("MAP_OUTPUT_RECORDS"), pairs.size());
  }
  // Settings that never got that far would prove little.
  EXPECT_GE(with_three_passes, 20);
  EXPECT_GE(with_oversize, 20);
  EXPECT_GE(with_parallel_merges, 20);
}

TEST(Sorter, ACombinerSeesEachKeysValuesInTheOrderTheyWereAdded) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    SorterOptions options = random_options(random);
    options.combiner = [](auto /*key*/, std::string& value, std::string_view next) {
      value += next;
    };
    const std::vector<Pair> pairs = random_pairs(random, options);
    std::map<std::pair<std::uint32_t, std::string>, std::string> groups;
    for (const Pair& pair : pairs) groups[{pair.partition, pair.key}] += pair.value;
    std::vector<Pair> expected;
    expected.reserve(groups.size());
    for (const auto& [key, value] : groups) expected.push_back({key.first, key.second, value});
    Sorter sorter(options);
    ASSERT_TRUE(sort_with(sorter, pairs) == expected) << "seed " << seed;
  }
}

TEST(Sorter, ALimitGivesTheFirstRecordsUnderAnyOrderAndCombiner) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Random random(seed);
    SorterOptions options = random_options(random);
    if (seed % 2 == 0) options.comparator = [](auto a, auto b) { return b.compare(a); };
    if (seed % 3 == 0)
      options.combiner = [](auto, std::string& value, auto next) { value += next; };
    const std::vector<Pair> pairs = random_pairs(random, options);
    Sorter whole(options);
    std::vector<Pair> expected = sort_with(whole, pairs);
    ASSERT_TRUE(std::is_sorted(expected.begin(), expected.end(), [&](const Pair& a, const Pair& b) {
      if (a.partition != b.partition) return a.partition < b.partition;
      return options.comparator ? b.key < a.key : a.key < b.key;
    }));
    options.limit = one_of<std::size_t>(random, {0, 1, 7, 500, 100'000});
    expected.resize(std::min(expected.size(), *options.limit));
    Sorter limited(options);
    ASSERT_TRUE(sort_with(limited, pairs) == expected) << "seed " << seed;
  }
}

// One key has half of the records, which no range's buffer holds.
TEST(Sorter, TheLastMergeRunsAheadOnOtherThreadsWhateverTheSkew) {
  const std::string long_start(300, 'k');
  std::vector<Pair> pairs;
  for (std::size_t i = 0; i < 60'000; ++i) {
    pairs.push_back({0, i % 2 ? long_start : std::to_string(i * 7919 % 60'000), std::to_string(i)});
    pairs.back().value.resize(300);
  }
  Sorter sorter({.settings = {.threads = 3, .buffer_bytes = 8 << 20, .spill_block_bytes = 4096}});
  const std::vector<Pair> sorted = sort_with(sorter, pairs);
  std::stable_sort(pairs.begin(), pairs.end(), [](auto& a, auto& b) { return a.key < b.key; });
  EXPECT_TRUE(sorted == pairs);
  EXPECT_EQ(sorter.stats().merges.back().threads, 3);
}

TEST(Sorter, ABatchWithARefusedRecordAddsNone) {
  Sorter sorter;
  EXPECT_THROW(sorter.add(std::vector<Record>{{"a"}, {"b", "", 1}}), Error);
  sorter.add(std::vector<Record>{{"d"}, {"c"}});
  EXPECT_TRUE(sort_with(sorter, {}) == std::vector<Pair>({{0, "c"}, {0, "d"}}));
}

TEST(Sorter, TheCombinerRunsInEverySpillAndMerge) {
  Sorter sorter({.settings = {.buffer_bytes = 20'000, .merge_factor = 2},
                 .combiner = [](auto /*key*/, std::string& /*value*/, auto /*next*/) {}});
  for (int i = 0; i < 20'000; ++i) sorter.add(std::to_string(i % 7));
  sorter.finish();
  const Stats stats = sorter.stats();
  ASSERT_GT(stats.merges.size(), 5);
  EXPECT_LE(stats.counters.at("SPILLED_RECORDS"), 7 * (stats.spills.size() + stats.merges.size()));
}

TEST(Sorter, KeysThatPartBeyondWhatACodeCanSayAreStillOrdered) {
  const std::string start(6 << 20, 'x');
  const std::vector<Pair> pairs = {
      {0, start + "c"}, {0, start + "a"}, {0, start}, {0, start + "b"}};
  Sorter sorter({.settings = {.buffer_bytes = 1 << 20}});
  EXPECT_TRUE(sort_with(sorter, pairs) == std::vector({pairs[2], pairs[1], pairs[3], pairs[0]}));
}

TEST(Sorter, AnExceptionFromTheCombinerReachesTheCaller) {
  Sorter sorter({.settings = {.threads = 4, .buffer_bytes = 20'000},
                 .combiner = [](auto, std::string&, auto) { throw std::domain_error("mine"); }});
  EXPECT_THROW(sort_with(sorter, std::vector<Pair>(10'000)), std::domain_error);
}

TEST(Sorter, CanBeDestroyedAtAnyPointAndLeavesNoFile) {
  const Scratch scratch;
  for (int records = 0; records < 20'000; records += 1'700) {
    Sorter sorter(
        {.settings = {.threads = 3, .temp_directories = {scratch.path()}, .buffer_bytes = 30'000}});
    for (int i = 0; i < records; ++i) sorter.add(std::to_string(i * 7919 % 10007));
    if (records % 3 == 0) {
      sorter.finish();
      EXPECT_EQ(sorter.next().has_value(), records > 0);
    }
    EXPECT_THAT(scratch.list(), testing::IsEmpty());
  }
}

TEST(Sorter, RefusesCallsOutOfTurn) {
  EXPECT_THROW(Sorter({.partitions = 0}), Error);
  Sorter sorter({.partitions = 2});
  EXPECT_THROW(sorter.add("key", "value", 2), Error);
  EXPECT_THROW(sorter.next(), Error);
  sorter.finish();
  EXPECT_THROW(sorter.add("key"), Error);
  EXPECT_FALSE(sorter.next());
}

}  // namespace
}  // namespace spillway::test
