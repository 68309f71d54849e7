// cat, convert and inspect, as a user runs them.
#include <gmock/gmock.h>
#include <spillway/codec.h>

#include <sstream>

#include "tests/support/shell.h"

namespace spillway::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// A field of a flat JSON object, whose strings need no escapes. Empty if it is absent.
std::string field(const std::string& object, const std::string& name) {
  const std::size_t label = object.find('"' + name + "\":");
  if (label == std::string::npos) return "";
  const std::size_t start = object.find_first_not_of(" \"", label + name.size() + 3);
  return object.substr(start, object.find_first_of("\",}", start) - start);
}

class Files : public testing::Test {
 protected:
  std::string output_of(const std::string& script) {
    const Outcome outcome = scratch.run("set -e\n" + script);
    EXPECT_EQ(outcome.status, 0) << script;
    EXPECT_EQ(outcome.err, "") << script;
    return outcome.out;
  }

  std::string error_of(const std::string& script) {
    const Outcome outcome = scratch.run(script);
    EXPECT_EQ(outcome.status, 2) << script;
    return outcome.err;
  }

  const Scratch scratch;
};

TEST_F(Files, EveryFixtureReadsCorrectlyWithNoFormatOrCodecNamed) {
  const std::filesystem::path fixtures = shared_path("hadoop/fixtures");
  SPILLWAY_NEEDS(exists(fixtures), "Hadoop's fixtures");
  std::istringstream manifest(read_file(fixtures / "manifest.jsonl"));
  int cases = 0;
  for (std::string line; std::getline(manifest, line); ++cases) {
    SCOPED_TRACE(line);
    if (!find_codec(field(line, "codec")).is_available()) continue;
    const std::string path = shell_quote((fixtures / field(line, "file")).string());
    std::string input = path;
    if (field(line, "format") == "ifile") {
      input += " --key-type " + field(line, "key_type") + " --value-type " +
               field(line, "value_type") + " --partition " + field(line, "partition");
    }
    EXPECT_EQ(output_of("spillway cat " + input + " | sha256sum"), field(line, "sha256") + "  -\n");
    EXPECT_THAT(output_of("spillway convert " + input + " copy.seq; spillway inspect copy.seq"),
                HasSubstr("records: " + field(line, "records") + "\n"));
    EXPECT_THAT(output_of("spillway inspect " + path),
                AllOf(HasSubstr("format: " + field(line, "format") + "\n"),
                      HasSubstr("codec: " + field(line, "codec") + "\n")));
  }
  EXPECT_GT(cases, 0);
}

TEST_F(Files, ConvertGoesBetweenAllFormats) {
  const std::string lines = "-7\t0a ff\n300\t\n";
  scratch.write("a.tsv", lines);
  EXPECT_EQ(output_of(R"(types='--key-type vint --value-type bytes'
      spillway convert $types --to-type record a.tsv b.seq
      spillway convert --to-format ifile --to-codec lz4 b.seq c
      spillway convert $types --to-codec zstd:9 c c
      spillway convert $types --to-codec snappy c d.seq
      spillway convert d.seq e.gz
      spillway convert $types --to-format ifile e.gz - | spillway cat $types --format ifile
      cat d.seq | spillway cat - e.gz)"),
            lines + lines + lines);
  EXPECT_THAT(output_of("spillway inspect c"), HasSubstr("codec: zstd\n"));
  EXPECT_THAT(output_of("spillway inspect d.seq"), HasSubstr("compression: block\n"));
}

TEST_F(Files, TextKeepsItsBytesAndRangesTileIt) {
  const std::string text = "\xef\xbb\xbfone\r\ntwo\rthree\n\nfour";
  scratch.write("a", text);
  EXPECT_EQ(output_of("spillway convert a a.gz; spillway convert a.gz a.bz2; spillway cat a.bz2"),
            text);
  EXPECT_EQ(output_of("for at in $(seq 0 3 30); do spillway cat --range $at:3 a; done"), text);
  EXPECT_EQ(output_of("spillway cat --range 4:4 a"), "two\r");
}

TEST_F(Files, ASequenceFileKeepsItsMetadataAndOwnClassesAndInspectEscapesThem) {
  using namespace std::string_literals;
  scratch.write("a", "SEQ\6\5a.Key\7a.Value\0\0\0\0\0\1\1n\4\033[2J"s + "0123456789abcdef" +
                         "\0\0\0\3\0\0\0\1k\1v"s);
  EXPECT_THAT(output_of("spillway convert --to-codec gzip a b; spillway inspect b"),
              AllOf(HasSubstr("key: opaque 'a.Key'\n"), HasSubstr("'n' = '\\x1b[2J'\n")));
  EXPECT_EQ(output_of("spillway cat b; spillway cat --value-type text b"), "6b\t01 76\n6b\tv\n");
}

TEST_F(Files, ABadCellIsNamedAndLeavesNoOutput) {
  scratch.write("a", "x\t1\ny\t1,5\n");
  EXPECT_THAT(error_of("spillway convert --value-type double --to-format ifile a b"),
              HasSubstr("'a', line 2: the value '1,5' is not of type double"));
  EXPECT_THAT(error_of(R"(printf '1\n\n' | spillway convert --key-type int - b.seq)"),
              HasSubstr("line 2: the key '' is not of type int; remove this blank line"));
  EXPECT_THAT(scratch.list(), ElementsAre("a"));
}

TEST_F(Files, DamageIsAnErrorWithItsOffset) {
  output_of(R"(seq 5000 >a; spillway convert a a.gz; spillway convert a a.seq
      spillway convert --to-format ifile a a.out; truncate -s -3 a.gz a.seq a.out)");
  for (const std::string name : {"a.gz", "a.seq", "a.out"}) {
    for (const std::string command : {"spillway cat ", "spillway inspect "}) {
      EXPECT_THAT(error_of(command + name), AllOf(HasSubstr(name), HasSubstr("at offset")));
    }
  }
  EXPECT_THAT(error_of("mv a.gz b; spillway inspect b"), HasSubstr("at offset"));
}

TEST_F(Files, InspectBelievesContentsOverNames) {
  output_of(R"(seq 5000 >plain.gz; spillway convert --codec none --to-codec zstd plain.gz zstd.gz
      spillway convert --codec none --to-codec Lz4Codec plain.gz lz4)");
  EXPECT_THAT(output_of("spillway inspect plain.gz"), HasSubstr("codec: none\n"));
  EXPECT_THAT(output_of("spillway inspect zstd.gz"), HasSubstr("codec: zstd\n"));
  EXPECT_THAT(output_of("cat zstd.gz | spillway inspect -"), HasSubstr("plain bytes: 23893\n"));
  EXPECT_THAT(output_of("spillway inspect lz4"),
              AllOf(HasSubstr("codec: lz4\nframing: hadoop\n"), HasSubstr("checksums: none")));
}

TEST_F(Files, AnLzopIndexIsWrittenUsedAndChecked) {
  SPILLWAY_NEEDS(find_codec("lzop").is_available(), "the lzop codec");
  EXPECT_THAT(
      output_of("seq 90000 >a; spillway convert a a.lzo; spillway inspect --write-index a.lzo"),
      HasSubstr("index: ok\n"));
  output_of(
      "for at in 0 100K 200K 300K 400K 500K; do spillway cat --range $at:100K a.lzo; done | cmp - "
      "a");
  EXPECT_THAT(error_of("truncate -s -8 a.lzo.index; spillway inspect a.lzo"),
              HasSubstr("'a.lzo.index' is damaged"));
  EXPECT_THAT(error_of("spillway inspect --write-index a"), HasSubstr("lzop"));
}

TEST_F(Files, OptionsThatCannotApplyAreRefused) {
  output_of("echo x >a; spillway convert a a.seq; spillway convert --to-format ifile a a.out");
  EXPECT_THAT(error_of("spillway cat --partition 1 a.out"), HasSubstr("partitions are 0 to 0"));
  EXPECT_THAT(error_of("spillway cat --partition 0 a"), HasSubstr("--partition"));
  EXPECT_THAT(error_of("spillway cat --range 0:1 a.out"), HasSubstr("--range"));
  EXPECT_THAT(error_of("echo | spillway cat --range 0:1"), HasSubstr("regular file"));
  EXPECT_THAT(error_of("spillway cat --key-type int a.out"), HasSubstr("--key-type"));
  EXPECT_THAT(error_of("spillway cat --key-type int a.seq"), HasSubstr("header says text"));
  EXPECT_THAT(error_of("spillway convert --to-codec lzop a b.seq"), HasSubstr("Hadoop"));
  EXPECT_THAT(error_of("spillway convert --to-codec bgzf a b.seq"), HasSubstr("Hadoop"));
  EXPECT_THAT(error_of("spillway convert --to-type none --to-codec gzip a b"),
              HasSubstr("disagree"));
  EXPECT_THAT(error_of("spillway cat a >>a"), HasSubstr("also the output"));
}

TEST_F(Files, AClosedPipeEndsQuietlyAndAFullDiskDoesNot) {
  const Outcome outcome = scratch.run("seq 500000 >a; spillway cat a | head -1");
  EXPECT_EQ(outcome.out, "1\n");
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(error_of("spillway cat a >/dev/full"), HasSubstr("No space left"));
}

}  // namespace
}  // namespace spillway::test
