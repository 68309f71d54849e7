#include "libsort/engine/buffer/seen_records.h"

#include <gmock/gmock.h>

#include <map>
#include <set>
#include <thread>

#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

using Numbers = std::vector<std::uint32_t>;

// The numbers of the new ones, as filter(arrivals, fresh) lists them.
template <typename Filter>
Numbers fresh_among(const std::vector<std::string>& records, Filter filter) {
  Numbers bounds(records.size() + 1);
  for (std::size_t i = 0; i < records.size(); ++i) {
    bounds[i + 1] = bounds[i] + static_cast<std::uint32_t>(records[i].size() + 1);
  }
  const std::string text = as_lines(records) + std::string(kSlackBytes, 'a');
  Numbers fresh(records.size());
  fresh.resize(filter(Arrivals{text.data(), bounds.data(), 1}, fresh.data()));
  return fresh;
}

Numbers drop(SeenRecords& seen, std::uint64_t ticket, const std::vector<std::string>& records) {
  return fresh_among(records, [&](const Arrivals& arrivals, std::uint32_t* fresh) {
    return seen.drop_repeats(ticket, arrivals, records.size(), fresh);
  });
}

TEST(SeenRecords, RemembersEarlierChunksAndTellsPaddingFromBytes) {
  SeenRecords seen(kMiB, nullptr);
  const std::string nul(1, '\0');
  EXPECT_THAT(drop(seen, 0, {"a", "", "a", "a" + nul, ""}), testing::ElementsAre(0, 1, 3));
  EXPECT_THAT(drop(seen, 1, {"a" + nul, nul, "a", "b"}), testing::ElementsAre(1, 3));
}

TEST(SeenRecords, KeepsWhatOnlyALaterChunkHasHadAlsoWhereTicketsWrap) {
  for (const std::uint64_t ticket : {1U, RepeatCache::kMostNote, RepeatCache::kMostNote + 1}) {
    SeenRecords seen(kMiB, nullptr);
    drop(seen, ticket, {"a"});
    EXPECT_THAT(drop(seen, ticket - 1, {"a"}), testing::ElementsAre(0)) << ticket;
    EXPECT_THAT(drop(seen, ticket + 1, {"a"}), testing::IsEmpty()) << ticket;
  }
}

TEST(SeenRecords, NoThreadDropsAFirstOccurrenceHoweverOftenItFillsUp) {
  constexpr std::size_t kThreads = 4;
  for (unsigned seed = 0; seed < 30; ++seed) {
    Random random(seed);
    std::vector<std::string> pool = random_keys(random, 3000);
    for (std::size_t size = 4093; size < 4098; ++size) pool.emplace_back(size, 'x');
    std::vector<std::vector<std::string>> chunks(12, std::vector<std::string>(700));
    for (auto& chunk : chunks) {
      for (std::string& record : chunk) record = pool[random() % pool.size()];
    }

    SeenRecords seen(one_of(random, {RepeatCache::kLeastBytes, kMiB}), nullptr);
    std::vector<Numbers> fresh(chunks.size());
    std::vector<std::thread> threads(kThreads);
    for (std::size_t first = 0; first < kThreads; ++first) {
      threads[first] = std::thread([&, first] {
        for (std::size_t i = first; i < chunks.size(); i += kThreads) {
          fresh[i] = drop(seen, i, chunks[i]);
        }
      });
    }
    for (std::thread& thread : threads) thread.join();

    std::set<std::string> given;
    for (std::size_t i = 0; i < chunks.size(); ++i) {
      for (std::uint32_t number = 0; number < chunks[i].size(); ++number) {
        ASSERT_TRUE(!given.insert(chunks[i][number]).second ||
                    std::binary_search(fresh[i].begin(), fresh[i].end(), number))
            << "seed " << seed;
      }
    }
  }
}

}  // namespace
}  // namespace spillway::test
