#include "libsort/buffer/seen_records.h"

#include <gmock/gmock.h>

#include <map>
#include <set>

#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

// The numbers of the new ones.
std::vector<std::uint32_t> sift(RepeatCache& seen, const std::vector<std::string>& records,
                                std::uint32_t* counts = nullptr) {
  std::vector<std::uint32_t> bounds(records.size() + 1);
  for (std::size_t i = 0; i < records.size(); ++i) {
    bounds[i + 1] = bounds[i] + static_cast<std::uint32_t>(records[i].size() + 1);
  }
  const std::string text = as_lines(records) + std::string(kSlackBytes, 'a');
  std::vector<std::uint32_t> fresh(records.size());
  fresh.resize(
      sift_repeats(seen, {text.data(), bounds.data(), 1}, records.size(), fresh.data(), counts));
  return fresh;
}

TEST(SeenRecords, RemembersEarlierChunksAndTellsPaddingFromBytes) {
  RepeatCache seen(kMiB, nullptr);
  const std::string nul(1, '\0');
  EXPECT_THAT(sift(seen, {"a", "", "a", "a" + nul, ""}), testing::ElementsAre(0, 1, 3));
  EXPECT_THAT(sift(seen, {"a" + nul, nul, "a", "b"}), testing::ElementsAre(1, 3));
}

TEST(SeenRecords, NeverDropsAFirstOccurrenceHoweverOftenItFillsUp) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    Random random(seed);
    RepeatCache seen(one_of(random, {RepeatCache::kLeastBytes, kMiB}), nullptr);
    std::set<std::string> given;
    std::set<std::string> kept;
    for (int chunk = 0; chunk < 5; ++chunk) {
      std::vector<std::string> records = random_keys(random, 2000);
      for (std::size_t size = 4093; size < 4098; ++size) records.emplace_back(size, 'x');
      given.insert(records.begin(), records.end());
      for (const std::uint32_t number : sift(seen, records)) kept.insert(records[number]);
      ASSERT_TRUE(kept == given) << "seed " << seed;
    }
  }
}

TEST(SeenRecords, CountsAddUpWithinEachChunk) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    Random random(seed);
    RepeatCache seen(RepeatCache::kLeastBytes, nullptr);
    for (int chunk = 0; chunk < 3; ++chunk) {
      const std::vector<std::string> records = random_keys(random, 2000);
      std::map<std::string, std::uint32_t> expected;
      for (const std::string& record : records) ++expected[record];
      std::vector<std::uint32_t> counts(records.size(), 1);
      std::map<std::string, std::uint32_t> counted;
      for (const std::uint32_t number : sift(seen, records, counts.data())) {
        counted[records[number]] += counts[number];
      }
      ASSERT_TRUE(counted == expected) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace spillway::test
