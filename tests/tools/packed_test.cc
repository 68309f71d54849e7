// Sorts whose records are packed, wholly or in part, against GNU sort.
#include "tests/libsort/records.h"
#include "tests/tools/sort_fixture.h"

namespace spillway::test {
namespace {

using Packed = SortCommand;

// What stands before a number and after it.
constexpr std::array<std::pair<const char*, const char*>, 9> kSpellings = {{{"", ""},
                                                                            {"", ""},
                                                                            {"0", ""},
                                                                            {"-0", ""},
                                                                            {"+", ""},
                                                                            {" ", ""},
                                                                            {"", ".0"},
                                                                            {"", ".5"},
                                                                            {"", " a"}}};

// Other spellings come never, once, now and then, or from some place on.
std::string integer_lines(Random& random) {
  const auto count = one_of<std::size_t>(random, {20, 12'000, 40'000});
  const auto shift = one_of<unsigned>(random, {0, 52, 62, 64});
  const auto odd_interval = one_of<std::size_t>(random, {SIZE_MAX, count, 200, 2});
  const auto odd_from = one_of<std::size_t>(random, {0, count / 2});
  const bool rises = random() % 6 == 0;
  std::string lines;
  for (std::size_t line = 0; line < count; ++line) {
    const std::int64_t value =
        rises ? static_cast<std::int64_t>(line / 3) - 1000
              : static_cast<std::int64_t>(random()) >> (shift < 64 ? shift : random() % 64);
    const bool is_odd = line >= odd_from && random() % odd_interval == 0;
    const auto& [before, after] =
        kSpellings.at(is_odd ? between(random, 1, kSpellings.size() - 1) : 0);
    lines.append(before)
        .append(is_odd && random() % 4 == 0 ? "" : std::to_string(value))
        .append(after) += '\n';
  }
  return lines;
}

std::string some_pressure(Random& random) {
  return "--parallel=" + one_of<std::string>(random, {"1", "2", "5"}) + " -T . -D io.sort.mb=1 " +
         one_of<std::string>(random,
                             {"", "-D io.sort.spill.percent=0.1 -D spillway.spill.block.kb=4",
                              "-D io.sort.spill.percent=0.03 --batch-size=3",
                              "-D io.sort.spill.percent=0.1 --spill-codec=lz4"});
}

TEST_F(Packed, IntegersAmongOtherSpellingsKeepTheirTextAndGnusOrder) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    scratch_.write("lines", integer_lines(random));
    const auto keys = one_of<std::string>(
        random, {"-n", "-n", "-nr", "-nu", "-ns", "-nru", "-g", "-h", "-r -k1,1n", "-k1nr -k2",
                 "-n -t-  -k1,1", "-k1.2n", "-k1,1.2n"});
    ok((seed % 5 == 0 ? "export LC_ALL=en_US.UTF-8; set -- " : "set -- ") + keys +
       "; ours() { spillway sort " + some_pressure(random) + R"( "$@"; }; sort "$@" lines >gnu;)" +
       one_of<std::string>(
           random, {"ours $* lines -o out; cmp out gnu", "cat lines | ours $* | cmp - gnu",
                    "rm -f part-*; ours $* lines --shards 3 -o part-%d; cat part-* | cmp - gnu"}));
  }
}

TEST_F(Packed, AnotherSpellingThatComesFirstWinsTheTieWithAnIntegerOfALaterChunk) {
  EXPECT_EQ(ok("(echo 07; seq 100 900000; echo 7) >lines\n"
               "for option in -s -u; do spillway sort -n $option lines | sed -n 1,2p; done"),
            "07\n7\n07\n100\n");
}

TEST_F(Packed, CountsAndPositionsTravelWithTheirIntegers) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    scratch_.write("lines", integer_lines(random));
    ok("ours() { spillway sort -n lines " + some_pressure(random) + R"sh( "$@"; }
      ours --count | cmp - <(sort -n lines | uniq -c)
      ours -u --keep-order | cmp - <(grep -n '' lines | sort -t: -k2n -u | sort -t: -k1,1n | cut -d: -f2))sh");
  }
}

TEST_F(Packed, RecordsOfOneSizeKeepTheirOrderAmongEqualKeys) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto width = one_of<std::size_t>(random, {2, 8, 13, 100, 256, 257});
    const std::size_t key_bytes = between(random, 1, std::min<std::size_t>(width - 1, 20));
    const std::size_t letters = between(random, 1, 4);
    std::string records(300'000 / width * width, '\n');
    for (std::size_t at = 0; at < records.size(); ++at) {
      if (at % width < width - 1)
        records[at] = "a\xff\x01z"[random() % (at % width < key_bytes ? letters : 4)];
    }
    scratch_.write("records", records);
    ok("width=" + std::to_string(width) + " key=" + std::to_string(key_bytes) + " more=" +
       one_of<std::string>(random, {"", "-r", "-u"}) + "; spillway sort " + some_pressure(random) +
       R"( --record-size $width --key-size $key $more records -o out
       sort -s -k1.1,1.$key $more records | cmp - out)");
  }
}

TEST_F(Packed, ShortIntegersTakeNoMoreTemporarySpaceThanTheirText) {
  ok(R"(seq 600000 | rev | cut -c1-2 | sed 's/^0//' >lines
    spillway sort -nr -S 64M -D io.sort.mb=2 --stats stats lines | cmp - <(sort -nr lines))");
  EXPECT_GT(stats()["counters"]["SPILLED_RECORDS"], 400'000);
  EXPECT_LT(stats()["peak_temp_bytes"], scratch_.read("lines").size() / 2);
}

// With their metadata and keys, 60,000 of these would take 2 MiB.
TEST_F(Packed, AnIntegerTakesEightBytesAlsoBesideAFewOtherLines) {
  ok(R"(seq 100000 159999 | shuf --random-source big | sed '1~1000s/.*/NA/' >lines
    spillway sort -n -D io.sort.mb=1 --stats stats lines | cmp - <(sort -n lines))");
  EXPECT_THAT(stats()["spills"], testing::IsEmpty());
}

}  // namespace
}  // namespace spillway::test
