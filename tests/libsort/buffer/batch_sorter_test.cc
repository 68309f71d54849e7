#include "libsort/buffer/batch_sorter.h"

#include <gmock/gmock.h>

#include <numeric>

#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

// Sorts by the first `key_bytes`, and expects a stable order and each record's code.
void expect_sorted(const std::vector<std::string>& records, std::size_t key_bytes) {
  const Order order({}, {.extent = Tail::Extent::prefix, .prefix_bytes = key_bytes});
  const std::size_t size = records.size();
  std::vector<std::uint32_t> bounds(size + 1);
  for (std::size_t i = 0; i < size; ++i) {
    bounds[i + 1] = bounds[i] + static_cast<std::uint32_t>(records[i].size() + 1);
  }
  const std::string text = as_lines(records) + std::string(kSlackBytes, 'a');
  const Arrivals arrivals{text.data(), bounds.data(), 1};
  std::vector<SortItem> items(size);
  for (std::size_t i = 0; i < size; ++i) items[i] = make_item(order.word(arrivals.keyed(i), 0), i);
  std::vector<SortItem> scratch(size);
  std::vector<Code> codes(size);
  BatchSorter(order).sort(arrivals, items, scratch.data(), codes.data());

  std::vector<std::size_t> numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::stable_sort(numbers.begin(), numbers.end(), [&](std::size_t a, std::size_t b) {
    return records[a].compare(0, key_bytes, records[b], 0, key_bytes) < 0;
  });
  for (std::size_t place = 0; place < size; ++place) {
    ASSERT_EQ(item_number(items[place]), numbers[place]) << "at " << place;
    const Keyed keyed = arrivals.keyed(numbers[place]);
    const Order::Difference difference =
        place == 0 ? Order::Difference{.sign = -1}
                   : order.compare(arrivals.keyed(numbers[place - 1]), keyed);
    ASSERT_EQ(codes[place], difference.sign == 0 ? kSameKey : order.code(keyed, difference.index))
        << "at " << place;
  }
}

// From none out of place to all, so that insertion finishes, gives up late, or gives up at once.
TEST(BatchSorter, SortsStablyAndCodesAtEveryDegreeOfDisorder) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::vector<std::string> records = random_keys(random, between(random, 1, 2500));
    std::sort(records.begin(), records.end());
    const auto farthest = one_of<std::size_t>(random, {1, 5, 100, 2500});
    for (auto swaps = one_of<std::size_t>(random, {0, 1, 10, 200, 2500}); swaps > 0; --swaps) {
      const std::size_t place = random() % records.size();
      const std::size_t other = std::min(place + between(random, 1, farthest), records.size() - 1);
      std::swap(records[place], records[other]);
    }
    expect_sorted(records, one_of<std::size_t>(random, {7, 35, 1000}));
  }
}

}  // namespace
}  // namespace spillway::test
