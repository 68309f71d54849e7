// Both directions against the standard tools and Hadoop's own classes.
#include <gmock/gmock.h>

#include <map>
#include <sstream>

#include "tests/codecs/support.h"
#include "tests/support/hadoop_oracle.h"

namespace spillway::test {
namespace {

struct Tool {
  std::string program;
  std::string codec;
  std::vector<std::string> option_sets;  // Each makes the tool write something different.
};

std::ostream& operator<<(std::ostream& out, const Tool& tool) { return out << tool.program; }

class EveryTool : public testing::TestWithParam<Tool> {
 protected:
  void SetUp() override {
    if (!is_built(codec)) GTEST_SKIP() << "built without LZO";
    SPILLWAY_NEEDS(has_program(tool.program), tool.program);
  }

  const Tool& tool = GetParam();
  const Codec& codec = find_codec(tool.codec);
  const Scratch scratch;
};

INSTANTIATE_TEST_SUITE_P(
    , EveryTool,
    testing::Values(Tool{"gzip", "gzip", {"-1", "-9", "--rsyncable"}},
                    Tool{"pigz", "gzip", {"-0", "-6", "-H", "-U", "-i -b 32 -C remark"}},
                    Tool{"pigz", "deflate", {"-z"}}, Tool{"bgzip", "bgzf", {"", "-l 0"}},
                    Tool{"bzip2", "bzip2", {"-1", "-9"}}, Tool{"lbzip2", "bzip2", {"-1", "-9"}},
                    Tool{"lz4", "lz4", {"", "-l", "-B4 -BD -BX", "--content-size --no-frame-crc"}},
                    Tool{"zstd", "zstd", {"-1", "-9 --no-check", "--long=24"}},
                    Tool{"xz", "xz", {"-0", "-1 -C sha256", "-0 -T2 --block-size=100K"}},
                    Tool{"lzop", "lzop", {"", "-1", "-7", "--crc32", "-F"}}),
    [](const auto& test) { return test.param.program + "_" + test.param.codec; });

TEST_P(EveryTool, WritesWhatWeRead) {
  for (const std::size_t size : {0, 20, 1'000'000}) {
    const std::string plain = varied_bytes(size, 1);
    scratch.write("plain", plain);
    std::string all_plain;
    std::string all_stored;
    for (const std::string& options : tool.option_sets) {
      const Outcome outcome = scratch.run(tool.program + " " + options + " -c plain");
      ASSERT_EQ(outcome.status, 0) << outcome.err;
      EXPECT_TRUE(decode(codec, outcome.out) == plain) << options << ", size " << size;
      all_plain += plain;
      all_stored += outcome.out;
    }
    const MemoryFile file(all_stored);
    const auto decoder = make_range_decoder(codec, file);
    std::string decoded;
    for (std::uint64_t at = 0; at < file.size(); at += 50'000) {
      decoded += read_range(*decoder, at, at + 50'000);
    }
    EXPECT_TRUE(decoded == all_plain) << "concatenated, size " << size;
  }
}

TEST_P(EveryTool, ReadsWhatWeWrite) {
  const EncoderOptions options{.framing = Framing::native};
  for (const std::size_t size : {0, 20, 700'000}) {
    const std::string plain = varied_bytes(size, 2);
    for (const std::string& stored :
         {encode(codec, plain, options), encode_pieces(codec, plain, 100'001, options)}) {
      const Outcome outcome = scratch.run(tool.program + " -dc", stored);
      EXPECT_EQ(outcome.status, 0) << size;
      EXPECT_EQ(outcome.err, "") << size;
      EXPECT_TRUE(outcome.out == plain) << size;
    }
  }
}

// The value of a string field in a line of the manifest.
std::string field(const std::string& line, const std::string& name) {
  const std::size_t start = line.find('"' + name + "\": \"") + name.size() + 5;
  return line.substr(start, line.find('"', start) - start);
}

TEST(Fixtures, EveryTextFileDecodesToItsChecksum) {
  const auto fixtures = shared_path("hadoop/fixtures");
  SPILLWAY_NEEDS(exists(fixtures), "Hadoop's fixtures");
  const Scratch scratch;
  std::istringstream manifest(read_file(fixtures / "manifest.jsonl"));
  int count = 0;
  for (std::string line; std::getline(manifest, line);) {
    const Codec& codec = codec_for_path(field(line, "file"));
    if (field(line, "format") != "text" || !is_built(codec)) continue;
    EXPECT_EQ(codec.name, field(line, "codec"));
    const std::string plain = decode(codec, read_file(fixtures / field(line, "file")));
    EXPECT_EQ(scratch.run("sha256sum", plain).out.substr(0, 64), field(line, "sha256")) << line;
    ++count;
  }
  EXPECT_GE(count, 11);
  if (is_built(find_codec("lzop"))) {
    EXPECT_EQ(build_lzop_index(MemoryFile(read_file(fixtures / "text/blocks.txt.lzo"))),
              read_file(fixtures / "text/blocks.txt.lzo.index"));
  }
}

class Hadoop : public OracleTest {
 protected:
  // The lines of each split, by its offset, each ended with LF.
  std::map<std::uint64_t, std::string> read_splits(const std::string& arguments) {
    std::map<std::uint64_t, std::string> splits;
    std::istringstream rows(ask("text-read " + arguments));
    for (std::string row; std::getline(rows, row);) {
      splits[std::stoull(row)] += row.substr(row.rfind('\t') + 1) + '\n';
    }
    return splits;
  }
};

TEST_F(Hadoop, ReadsWhatWeWrite) {
  // Noise does not shrink, so it tries Hadoop's limits on chunks.
  std::string text = sample_text(100'000, 3) + random_bytes(550'000, 4) + '\n';
  std::erase_if(text, [](char byte) { return byte == '\r' || byte == '\t'; });
  std::string expected;
  ASSERT_EQ(scratch.run("mkdir in").status, 0);
  for (const Codec* codec : all_codecs()) {
    if (!is_built(*codec) || codec->name == "xz") continue;  // Hadoop has no codec for xz.
    const std::string suffix = std::string(codec->name) +
                               std::string(codec->name == "bgzf" ? ".gz" : codec->extensions[0]);
    scratch.write("in/empty-" + suffix, encode(*codec, ""));
    scratch.write("in/stream-" + suffix, encode(*codec, text));
    scratch.write("in/pieces-" + suffix, encode_pieces(*codec, text, 300'000));
    expected += text + text;
  }
  const auto splits = read_splits(
      "in -D 'io.compression.codecs=Oracle$LibzstdCodec,io.airlift.compress.lzo.LzoCodec,"
      "io.airlift.compress.lzo.LzopCodec'");
  EXPECT_TRUE(splits.at(0) == expected);
}

TEST_F(Hadoop, WritesScrambledBzip2BlocksThatWeRead) {
  std::string text;
  while (text.size() < 60'000) text += "abc\n";
  const std::string stored = ask("compress --codec bzip2", text);
  ASSERT_NE(stored.at(14) & 0x80, 0) << "the block is not scrambled";
  EXPECT_TRUE(decode(find_codec("bzip2"), stored) == text);
}

std::string with_lf_endings(const std::string& text) {
  std::string lines;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.compare(at, 2, "\r\n") != 0) lines += text[at] == '\r' ? '\n' : text[at];
  }
  return lines;
}

TEST_F(Hadoop, GivesEachSplitTheSameLines) {
  struct Case {
    std::string file;
    std::size_t text_bytes;
    std::size_t piece_bytes;
    std::uint64_t split_bytes;
  };
  for (const Case& test : {Case{"a.txt", 1500, 1500, 3}, Case{"a.bz2", 900'000, 450'000, 9000}}) {
    const Codec& codec = codec_for_path(test.file);
    const std::string text = sample_text(test.text_bytes, 5, true) + '\n';
    const std::string stored =
        encode_pieces(codec, text, test.piece_bytes, {.level = codec.levels.fast});
    scratch.write(test.file, stored);
    const MemoryFile file(stored);
    const auto decoder = make_record_decoder(codec, file, {});
    std::map<std::uint64_t, std::string> ours;
    for (std::uint64_t start = 0, end = 0; start < file.size(); start = end) {
      // Hadoop lets the last split run a tenth over.
      const bool is_last = 10 * (file.size() - start) <= 11 * test.split_bytes;
      end = is_last ? file.size() : start + test.split_bytes;
      const std::string records = read_range(*decoder, start, end);
      if (!records.empty()) ours[start] = with_lf_endings(records);
    }
    EXPECT_GT(ours.size(), 5);
    EXPECT_TRUE(ours ==
                read_splits(test.file + " --split-size " + std::to_string(test.split_bytes)))
        << test.file;
  }
}

}  // namespace
}  // namespace spillway::test
