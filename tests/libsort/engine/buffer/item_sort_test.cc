#include <gmock/gmock.h>

#include "libsort/engine/buffer/dictionary_sort.h"
#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

// The least and the greatest word are among them, which a table might take for an empty slot.
std::vector<SortItem> random_items(Random& random, std::size_t size, std::size_t distinct) {
  const Word varying = one_of<Word>(random, {kWordMask, 0xff, 0xf00'0000'0ff0});
  std::vector<Word> words = {0, kWordMask};
  while (words.size() < distinct) words.push_back(random() & varying);
  std::vector<SortItem> items(size);
  for (std::size_t i = 0; i < size; ++i) items[i] = make_item(words[random() % distinct], i);
  return items;
}

std::vector<SortItem> sorted(std::vector<SortItem> items) {
  std::sort(items.begin(), items.end());
  return items;
}

TEST(RadixSort, SortsEverySmallSizeAndSomeLargeOnes) {
  Random random(1);
  for (std::size_t round = 0; round < 1000; ++round) {
    const std::size_t size = round < 980 ? 1 + round % 70 : between(random, 1000, 5000);
    std::vector<SortItem> items = random_items(random, size, between(random, 1, 2 * size));
    const std::vector<SortItem> expected = sorted(items);
    std::vector<SortItem> scratch(size);
    radix_sort(items.data(), scratch.data(), size);
    ASSERT_TRUE(items == expected) << "round " << round;
  }
}

TEST(DictionarySort, GivesWhatRadixSortGivesOrLeavesTheItemsAlone) {
  constexpr Code kBase = make_code(3, 0);
  constexpr Code kFirstCode = 12'345;
  Random random(2);
  DictionarySort dictionary(4096);
  int refusals = 0;
  for (int round = 0; round < 400; ++round) {
    SCOPED_TRACE(round);
    const std::size_t size = between(random, 8, 2000);
    const std::size_t distinct = between(random, 1, one_of<std::size_t>(random, {3, size}));
    const std::vector<SortItem> given = random_items(random, size, distinct);
    std::vector<SortItem> items = given;
    std::vector<SortItem> scratch(size);
    std::vector<Code> codes(size, kFirstCode);
    const auto count = dictionary.sort(items.data(), scratch.data(), size, kBase, codes.data());
    ASSERT_EQ(codes[0], kFirstCode);
    ASSERT_TRUE(items == (count ? sorted(given) : given));
    if (!count) {
      ++refusals;
      continue;
    }
    std::vector<Code> expected_codes(size);
    std::vector<Tie> ties(size);
    ASSERT_EQ(*count, find_ties(items.data(), size, kBase, expected_codes.data(), ties.data()));
    ASSERT_EQ(std::memcmp(scratch.data(), ties.data(), *count * sizeof(Tie)), 0);
    for (std::size_t i = 1; i < size; ++i) {
      if (item_word(items[i]) == item_word(items[i - 1])) continue;
      ASSERT_EQ(codes[i], expected_codes[i]) << "at " << i;
    }
  }
  EXPECT_THAT(refusals, testing::AllOf(testing::Gt(10), testing::Lt(200)));
}

}  // namespace
}  // namespace spillway::test
