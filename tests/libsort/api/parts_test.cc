#include <gmock/gmock.h>
#include <spillway/parts.h>

#include <deque>
#include <future>

#include "tests/libsort/records.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

using Triple = std::tuple<std::uint32_t, std::string, std::string>;  // Partition, key and value.
using Triples = std::vector<Triple>;

Record view(const Triple& triple) {
  return {std::get<1>(triple), std::get<2>(triple), std::get<0>(triple)};
}

Triples read_all(parts::Source& source) {
  Triples all;
  while (const auto record = source.next())
    all.emplace_back(record->partition, record->key, record->value);
  return all;
}

class ListSource final : public parts::Source {
 public:
  explicit ListSource(Triples triples) : triples_(std::move(triples)) {}
  std::optional<Record> next() override {
    return next_ < triples_.size() ? std::optional(view(triples_[next_++])) : std::nullopt;
  }

 private:
  Triples triples_;
  std::size_t next_ = 0;
};

TEST(Parts, ComposeIntoAStableSort) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const Scratch scratch;
    const int direction = seed % 3 == 0 ? -1 : 1;
    RawComparator comparator;
    if (direction < 0) comparator = [](auto a, auto b) { return b.compare(a); };
    const parts::RunWriterOptions format{.codec = one_of(random, {"none", "lz4", "zstd"}),
                                         .block_bytes = 4096};
    std::deque<parts::RunReader> readers;
    std::vector<parts::Source*> sources;
    parts::Ring ring({.capacity_bytes = 50'000,
                      .partitions = 300,
                      .comparator = comparator,
                      .threads = one_of<unsigned>(random, {1, 2, 4})},
                     [&](parts::Source& records, SpillTrigger /*trigger*/) {
                       const std::string path = scratch.path(std::to_string(readers.size()));
                       parts::RunWriter writer(path, format);
                       while (const auto record = records.next()) writer.append(*record);
                       const std::uint64_t bytes = writer.finish();
                       EXPECT_EQ(bytes, std::filesystem::file_size(path));
                       sources.push_back(&readers.emplace_back(path));
                     });
    Triples added;
    for (std::string& key : random_keys(random, 5'000)) {
      const std::size_t padding = random() % 1000 == 0 ? between(random, 0, 80'000) : 0;
      const Record record = view(added.emplace_back(
          random() % 2 * 299, std::move(key), std::to_string(added.size()).append(padding, '.')));
      ring.add(record.key, record.value, record.partition);
      if (added.size() == 100) ring.flush();
    }
    ring.flush();
    std::stable_sort(added.begin(), added.end(), [&](const Triple& a, const Triple& b) {
      if (std::get<0>(a) != std::get<0>(b)) return std::get<0>(a) < std::get<0>(b);
      return direction * std::clamp(std::get<1>(a).compare(std::get<1>(b)), -1, 1) < 0;
    });
    EXPECT_GT(sources.size(), 3);
    parts::Merger merger(sources, {.comparator = comparator});
    ASSERT_TRUE(read_all(merger) == added) << "seed " << seed;
  }
}

TEST(Parts, TheRingCollectsOnWhileItsSpillIsHeldUp) {
  std::promise<void> gate;
  std::vector<std::size_t> sizes;
  parts::Ring ring({.capacity_bytes = 128'000, .spill_percent = 0.25},
                   [&, opened = gate.get_future().share()](parts::Source& records, SpillTrigger) {
                     opened.wait();
                     sizes.push_back(read_all(records).size());
                   });
  for (int i = 0; i < 900; ++i) ring.add(std::string(108, 'k'));  // 128 bytes in the ring.
  EXPECT_EQ(ring.blocked_seconds(), 0);
  gate.set_value();
  ring.flush();
  EXPECT_EQ(sizes.at(0), 250);
  EXPECT_EQ(std::accumulate(sizes.begin(), sizes.end(), 0UL), 900);
}

TEST(Parts, TheMergerNamesARecordThatIsOutOfOrder) {
  Triples triples(300, {0, "b", ""});
  triples.emplace_back(0, "a", "");
  ListSource empty({});
  ListSource source(triples);
  parts::Merger merger({&empty, &source});
  EXPECT_THAT([&] { read_all(merger); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("record 300 of source 1")));
  EXPECT_FALSE(parts::Merger({}).next());
}

TEST(Parts, ACombinerUnderAComparatorKeepsTheFirstOfItsEqualKeys) {
  ListSource first({{0, "a", "1"}, {0, "banana", "2"}});
  ListSource second({{0, "apple", "3"}, {0, "b", "4"}});
  parts::Merger merger({&first, &second},
                       {.comparator = [](auto a, auto b) { return a[0] - b[0]; },
                        .combiner = [](auto key, std::string& value,
                                       auto next) { value.append(key).append(next); }});
  EXPECT_EQ(read_all(merger), (Triples{{0, "a", "1a3"}, {0, "banana", "2banana4"}}));
}

TEST(Parts, AMergerThatHasThrownDoesNotGoOnWithARecordMissing) {
  ListSource source(Triples(3, {0, "key", "value"}));
  int calls = 0;
  const auto fail_once = [&](auto, std::string&, auto) {
    if (calls++ == 0) throw Error(ErrorCode::limit, "once");
  };
  parts::Merger merger({&source}, {.combiner = fail_once});
  EXPECT_THROW(merger.next(), Error);
  EXPECT_THROW(merger.next(), Error);
}

Triples golden_triples() {
  return {{0, "", ""},
          {0, "apple", "red"},
          {0, "apricot", std::string(5000, 'o')},
          {70'000, "z", "last"}};
}

TEST(Parts, Version1OfTheRunFileIsWrittenAndReadAsTheGoldenFileHasIt) {
  const Scratch scratch;
  const std::string golden = source_path("tests/libsort/golden/run-file-v1.bin");
  parts::RunWriter writer(scratch.path("run"), {.block_bytes = 4096});
  for (const Triple& triple : golden_triples()) writer.append(view(triple));
  EXPECT_THAT(scratch.list(), testing::IsEmpty());
  writer.finish();
  EXPECT_TRUE(scratch.read("run") == read_file(golden));
  parts::RunReader reader(golden);
  EXPECT_EQ(read_all(reader), golden_triples());
  EXPECT_FALSE(reader.next());
}

TEST(Parts, ARunFileThatIsCutExtendedOrDamagedIsAnError) {
  const Scratch scratch;
  const std::string sound = read_file(source_path("tests/libsort/golden/run-file-v1.bin"));
  std::vector<std::string> damaged = {sound + sound, sound + "x", sound.substr(4096)};
  for (std::size_t size = 0; size < sound.size(); size += 1024)
    damaged.push_back(sound.substr(0, size));
  damaged.emplace_back(sound)[4096 + 40] ^= 1;
  for (const std::string& bytes : damaged) {
    const auto read = [&] {
      parts::RunReader reader(scratch.write("run", bytes));
      read_all(reader);
    };
    EXPECT_THAT(read, testing::Throws<Error>(testing::Property(&Error::code, ErrorCode::corrupt)))
        << bytes.size();
  }
}

TEST(Parts, ARunReaderSeeksToAnyKeyInEitherDirection) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const Scratch scratch;
    Triples triples;
    for (const std::string& key : random_keys(random, seed == 0 ? 0 : 6000)) {
      triples.emplace_back(random() % 3, key, std::string(random() % 500 == 0 ? 9000 : 400, 'v'));
    }
    std::ranges::sort(triples);
    parts::RunWriter writer(scratch.path("run"),
                            {.codec = seed % 2 ? "lz4" : "none", .block_bytes = 4096});
    for (const Triple& triple : triples) writer.append(view(triple));
    writer.finish();
    parts::RunReader reader(scratch.path("run"));
    for (const std::string& key : random_keys(random, 10)) {
      const Triple wanted = triples.empty() || random() % 2 ? Triple(random() % 4, key, "")
                                                            : triples[random() % triples.size()];
      const auto& [partition, wanted_key, value] = wanted;
      reader.seek(wanted_key, partition);
      ASSERT_TRUE(read_all(reader) ==
                  Triples(std::ranges::lower_bound(triples, Triple(partition, wanted_key, "")),
                          triples.end()))
          << "seed " << seed;
    }
  }
}

TEST(Parts, AMergerDropsAKeyWhoseLastValueIsATombstone) {
  ListSource older({{0, "a", "1"}, {0, "b", "2"}, {0, "c", ""}});
  ListSource newer({{0, "a", ""}, {0, "c", "3"}, {0, "d", ""}});
  parts::Merger merger(
      {&older, &newer},
      {.combiner = [](auto /*key*/, std::string& value, auto next) { value = next; },
       .drop_if = [](auto /*key*/, auto value) { return value.empty(); }});
  EXPECT_EQ(read_all(merger), (Triples{{0, "b", "2"}, {0, "c", "3"}}));
}

}  // namespace
}  // namespace spillway::test
