#include "libsort/engine/buffer/batch_sorter.h"

#include <gmock/gmock.h>

#include <numeric>

#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

// Orders by the first 20 bytes, of which its one inexact word holds five.
class InexactColumn final : public Column {
 public:
  Word* encode(std::string_view record, Word* out) const override {
    *out = word_at(record, 0) | kInexact;
    return out + 1;
  }
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return compare_bytes(a.substr(0, 20), b.substr(0, 20));
  }
};

Order random_order(Random& random) {
  std::vector<std::unique_ptr<Column>> columns;
  if (random() % 2 == 0) columns.push_back(std::make_unique<InexactColumn>());
  return {std::move(columns),
          {.extent = Tail::Extent::prefix,
           .prefix_bytes = one_of<std::size_t>(random, {7, 35, 1000}),
           .descending = random() % 2 == 0}};
}

// Records as a stage holds them.
class Chunk {
 public:
  Chunk(const Order& order, const std::vector<std::string>& records)
      : text_(as_lines(records) + std::string(kSlackBytes, 'a')), words_(records.size()) {
    Word* end = words_.data();
    for (const std::string& record : records) {
      end = order.encode({text_.data() + bounds_.back(), record.size()}, end);
      bounds_.push_back(bounds_.back() + static_cast<std::uint32_t>(record.size() + 1));
      word_bounds_.push_back(static_cast<std::uint32_t>(end - words_.data()));
    }
  }
  [[nodiscard]] Arrivals arrivals() const {
    return {text_.data(), bounds_.data(), 1, words_.data(), word_bounds_.data()};
  }

 private:
  std::string text_;
  std::vector<Word> words_;
  std::vector<std::uint32_t> bounds_ = {0};
  std::vector<std::uint32_t> word_bounds_ = {0};
};

std::vector<std::size_t> stable_order(const Order& order, const std::vector<std::string>& records) {
  const Chunk chunk(order, records);
  const Arrivals arrivals = chunk.arrivals();
  std::vector<std::size_t> numbers(records.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::stable_sort(numbers.begin(), numbers.end(), [&](std::size_t a, std::size_t b) {
    return order.compare(arrivals.keyed(a), arrivals.keyed(b)).sign < 0;
  });
  return numbers;
}

void expect_stable_order_and_codes(const Order& order, const std::vector<std::string>& records) {
  const std::size_t size = records.size();
  const Chunk chunk(order, records);
  const Arrivals arrivals = chunk.arrivals();
  std::vector<SortItem> items(size);
  for (std::size_t i = 0; i < size; ++i) items[i] = make_item(order.word(arrivals.keyed(i), 0), i);
  std::vector<SortItem> scratch(size);
  std::vector<Code> codes(size);
  BatchSorter(order, 65'536).sort(arrivals, items, scratch.data(), codes.data());

  const std::vector<std::size_t> numbers = stable_order(order, records);
  for (std::size_t place = 0; place < size; ++place) {
    ASSERT_EQ(item_number(items[place]), numbers[place]) << "at " << place;
    const Keyed keyed = arrivals.keyed(numbers[place]);
    const Difference difference = place == 0
                                      ? Difference{.sign = -1}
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
    const Order order = random_order(random);
    const std::vector<std::string> keys = random_keys(random, between(random, 1, 2500));
    std::vector<std::string> records;
    for (const std::size_t number : stable_order(order, keys)) records.push_back(keys[number]);
    const auto farthest = one_of<std::size_t>(random, {1, 5, 100, 2500});
    for (auto swaps = one_of<std::size_t>(random, {0, 1, 10, 200, 2500}); swaps > 0; --swaps) {
      const std::size_t place = random() % records.size();
      const std::size_t other = std::min(place + between(random, 1, farthest), records.size() - 1);
      std::swap(records[place], records[other]);
    }
    expect_stable_order_and_codes(order, records);
  }
}

}  // namespace
}  // namespace spillway::test
