#include <gmock/gmock.h>

#include "tests/support/shell.h"
#include "tools/cli/text.h"

namespace spillway::cli {
namespace {

using test::Scratch;
using testing::HasSubstr;

std::string output_of(const std::string& script) {
  const test::Outcome outcome = Scratch().run(script);
  EXPECT_EQ(outcome.status, 0) << script << '\n' << outcome.err;
  return outcome.out;
}

// What valsort prints: the sum of each record's CRC-32.
std::string valsort_checksum(const std::string& kind) {
  return output_of("spillway gen --records 100000 --kind " + kind + R"sh( | python3 -c '
import sys, zlib
data = sys.stdin.buffer.read()
print("%x" % sum(zlib.crc32(data[i:i + 100]) for i in range(0, len(data), 100)), end="")')sh");
}

TEST(Gen, SortBenchmarkRecordsHaveTheKnownChecksums) {
  EXPECT_EQ(valsort_checksum("gensort"), "c3068574c6ff");
  EXPECT_EQ(valsort_checksum("gensort-ascii"), "c34e19c81885");
  EXPECT_EQ(valsort_checksum("teragen"), "c327a1c42c28");
}

TEST(Gen, SortBenchmarkSeedIsTheFirstRecord) {
  EXPECT_EQ(output_of("spillway gen --kind teragen --seed 12345 --records 2"),
            output_of("spillway gen --kind teragen --records 12347 | tail -c 200"));
}

struct TextKind {
  std::string name;
  std::string line_pattern;
  std::string cksum;  // Of 20,000 records. It pins the bytes across platforms and releases.
};

std::vector<TextKind> text_kinds() {
  return {
      {"random", "[A-Za-z0-9+/]{99}", "2780840183 2000000"},
      {"urls", "https?://[!-~]+", "552366354 2046539"},
      {"log", "20[0-9-]{8}T[0-9:.]{15}Z web-.* trace=[0-9a-f]{16}", "148246418 2013381"},
      {"bed", "chr[0-9XY]+\t[0-9]+\t[0-9]+\tread[0-9]+\t[0-9]+\t[+-]", "1281400495 783171"},
      {"integers", "0|-?[1-9][0-9]*", "34892080 223640"},
      {"words", "[a-z]+", "1269927148 152499"},
      {"names", "[^,]+, [^,]+", "248037036 406511"},
      {"floats", "-?(inf|[0-9]+[.][0-9]+(e[+-][0-9]+)?)", "1166578473 304990"},
      {"sizes", "(0|([1-9][.][0-9]|[0-9]{2,4})[KMGT])\t[.]/.+", "1873303634 715855"},
      {"versions", "[a-z3-]+-[0-9]+[.][0-9][!-~]*", "258233830 470443"},
      {"mixed-case", "[A-Za-z]+( [A-Za-z]+)+", "3453417316 666298"},
  };
}

TEST(Gen, TextKindsHaveTheirShapeAndNeverChange) {
  for (const auto& [name, line_pattern, cksum] : text_kinds()) {
    const std::string gen = "spillway gen --records 20000 --kind " + name;
    EXPECT_EQ(
        output_of(concat({gen, " | iconv -f UTF-8 -t UTF-8 | grep -Ecxe '", line_pattern, "'"})),
        "20000\n")
        << name;
    EXPECT_EQ(output_of(gen + " | cksum"), cksum + '\n') << name;
    EXPECT_NE(output_of(gen + " --seed 1 | cksum"), cksum + '\n') << name;
  }
}

TEST(Gen, CsvHasAwkwardFieldsThatParse) {
  EXPECT_EQ(output_of(R"sh(spillway gen --kind csv --records 5000 | python3 -c '
import csv, datetime
rows = list(csv.DictReader(open(0, encoding="utf-8", newline=""), strict=True))
for row in rows: datetime.date.fromisoformat(row["date"]), float(row["amount"])
print(len(rows), all(any(mark in row["note"] for row in rows) for mark in ",\"\n"))')sh"),
            "5000 True\n");
}

TEST(Gen, BytesGivesAsManyWholeRecordsAsFit) {
  EXPECT_EQ(output_of("spillway gen --kind random --bytes 1000099 -o out; cksum <out"),
            output_of("spillway gen --kind random --records 10000 | cksum"));
  EXPECT_EQ(output_of("spillway gen --kind random --bytes 1MB | wc -c"), "1000000\n");
  EXPECT_EQ(output_of("spillway gen --kind csv --bytes 10"), "");
}

TEST(Gen, RecordsHaveTheSizeTheShareOfCopiesAndTheSkewThatAreAskedFor) {
  EXPECT_EQ(output_of("for n in 1 11 3000; do spillway gen --kind random --record-size $n "
                      "--records 7 | wc -lc; done | xargs"),
            "7 7 7 77 7 21000\n");
  const std::string gen = "spillway gen --kind random --records 100000 ";
  EXPECT_NEAR(std::stod(output_of(gen + "--duplicates 30% | sort -u | wc -l")), 70'000, 500);
  // The sum of 1/n^2 is 1.645, and that of 1/n up to 2^18 is 13.05.
  for (const auto& [skew, first, second] : {std::tuple("2", 60'790, 15'200), {"1", 7660, 3830}}) {
    std::istringstream counts(output_of(
        gen + "--skew " + skew + " | sort | uniq -c | sort -rn | awk 'NR < 3 { print $1 }'"));
    for (const int expected : {first, second}) {
      int count = 0;
      counts >> count;
      EXPECT_NEAR(count, expected, expected / 20.0);
    }
  }
  EXPECT_THAT(Scratch().run("spillway gen --kind urls --records 1 --record-size 9").err,
              HasSubstr("--kind random"));
  EXPECT_THAT(Scratch().run(gen + "--duplicates 30").err, HasSubstr("30%"));
}

TEST(Gen, MistakesAndFailedWritesAreErrors) {
  for (const auto& [options, message] : std::vector<std::pair<std::string, std::string>>{
           {"--records 1", "missing --kind"},
           {"--kind url --records 1", "the kinds are gensort,"},
           {"--kind log", "either --records or --bytes"},
           {"--kind log --records 1 --bytes 1", "either --records or --bytes"},
           {"--kind log --records 1 out", "name the output with -o"},
           {"--kind log --records 1 -o missing/out", "'missing/out': No such file"},
           {"--kind log --records 1 >/dev/full", "No space left"}}) {
    const test::Outcome outcome = Scratch().run("spillway gen " + options);
    EXPECT_EQ(outcome.status, 2) << options;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace spillway::cli
