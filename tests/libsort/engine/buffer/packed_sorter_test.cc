#include "libsort/engine/buffer/packed_sorter.h"

#include <gmock/gmock.h>

#include "libsort/base/pages.h"
#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

constexpr unsigned kSpreads = 7;

std::uint64_t draw_spread(Random& random, unsigned spread) {
  const std::uint64_t bits = random();
  const std::array<std::uint64_t, kSpreads> values = {
      bits,
      bits % 5,
      static_cast<std::uint64_t>(static_cast<std::int64_t>(bits) >> random() % 64) ^ kIntegerBias,
      std::uint64_t{1} << bits % 64,
      bits % 100 == 0 ? UINT64_MAX : bits % 100'000,
      bits % 100 == 0 ? 0 : UINT64_MAX - bits % 3000,
      bits & 0xff00'00f0'0000'000f};
  return values.at(spread);
}

TEST(IntegerSort, GivesWhatStdSortGivesHoweverTheKeysAreSpread) {
  IntegerSort sorter;
  Random random(1);
  for (const std::size_t size : {0, 1, 5, 8, 9, 40, 1023, 1024, 9000, 70'000}) {
    for (unsigned spread = 0; spread < kSpreads; ++spread) {
      std::vector<std::uint64_t> items(size);
      for (std::uint64_t& item : items) item = draw_spread(random, spread);
      std::vector<std::uint64_t> expected = items;
      std::sort(expected.begin(), expected.end());
      sorter.sort(items, std::vector<std::uint64_t>(size).data());
      ASSERT_TRUE(items == expected) << size << " items of spread " << spread;
    }
  }
}

TEST(PackedSorter, GivesWhatStableSortGivesForAnyWidthAndKey) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const auto key_bytes = one_of<std::size_t>(random, {1, 3, 8, 8, 9, 16, 21, 60, 226});
    const std::size_t width = key_bytes + one_of<std::size_t>(random, {0, 0, 2, 30});
    const bool descending = seed % 3 == 0;
    const std::size_t shared_bytes = random() % 2 == 0 ? 0 : random() % key_bytes;
    std::vector<std::string> records(one_of<std::size_t>(random, {1, 2, 30, 2500}));
    std::string bytes;
    for (std::string& record : records) {
      for (record.assign(shared_bytes, '\x80'); record.size() < width;) {
        const std::uint64_t value =
            record.size() < key_bytes ? draw_spread(random, seed % kSpreads) : random();
        record.append(sizeof value, '\0');
        store_big_endian(&record[record.size() - sizeof value], value);
      }
      if (seed % 5 == 0)
        record.replace(0, key_bytes, key_bytes, 'm')[random() % key_bytes] =
            one_of(random, {'a', 'm', 'z'});
      bytes += record.erase(width);
    }
    bytes.append(kSlackBytes, '\0');

    PackedSorter sorter(Packing::verbatim(width, key_bytes, descending).value());
    const Pages memory(records.size() * PackedSorter::kBytesPerRecord);
    const std::size_t half = records.size() / 2;
    sorter.begin(memory.data(), records.size());
    sorter.add(bytes.data(), half);
    sorter.add(&bytes[half * width], records.size() - half);
    std::vector<std::string> sorted;
    for (const char* const record : sorter.sort()) sorted.emplace_back(record, width);
    std::stable_sort(
        records.begin(), records.end(), [&](const std::string& a, const std::string& b) {
          return (descending ? b : a).compare(0, key_bytes, descending ? a : b, 0, key_bytes) < 0;
        });
    ASSERT_TRUE(sorted == records) << "seed " << seed;
  }
}

}  // namespace
}  // namespace spillway::test
