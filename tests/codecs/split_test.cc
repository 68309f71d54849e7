// Ranges of blocks and of records, against a model of who owns what.
#include <gmock/gmock.h>

#include <random>

#include "tests/codecs/support.h"

namespace spillway::test {
namespace {

using testing::HasSubstr;
using Cuts = std::vector<std::uint64_t>;

Cuts random_cuts(std::uint64_t size, std::size_t count, std::mt19937& random) {
  Cuts cuts{0, size};
  while (cuts.size() < count + 2) cuts.push_back(random() % (size + 1));
  std::sort(cuts.begin(), cuts.end());
  return cuts;
}

Cuts even_cuts(std::uint64_t size, std::uint64_t step) {
  Cuts cuts;
  for (std::uint64_t at = 0; at < size; at += step) cuts.push_back(at);
  cuts.push_back(size);
  return cuts;
}

std::vector<std::string> read_ranges(RangeDecoder& decoder, const Cuts& cuts,
                                     std::size_t read_bytes = 5000) {
  std::vector<std::string> parts;
  RangeChecker checker("sample");
  for (std::size_t at = 0; at + 1 < cuts.size(); ++at) {
    parts.push_back(read_range(decoder, cuts[at], cuts[at + 1], read_bytes));
    checker.add(decoder.summary());
  }
  checker.finish();
  return parts;
}

std::string read_whole(const Codec& codec, const std::string& stored, std::uint64_t range_bytes,
                       const RangeOptions& options = {}) {
  const MemoryFile file(stored);
  std::string plain;
  const auto decoder = make_range_decoder(codec, file, options);
  for (const auto& part : read_ranges(*decoder, even_cuts(file.size(), range_bytes))) plain += part;
  return plain;
}

// The plain offset at which the blocks owned from each cut on begin.
Cuts plain_cuts(const Codec& codec, const std::string& stored, const Cuts& cuts) {
  if (codec.name == "none") return cuts;
  std::vector<StoredBlock> blocks = blocks_of(codec, stored);
  blocks[0].offset = 0;
  Cuts plain(cuts.size());
  for (std::size_t at = 0; at < cuts.size(); ++at) {
    for (const StoredBlock& block : blocks) {
      if (block.offset < cuts[at]) plain[at] += block.plain_bytes;
    }
  }
  return plain;
}

// Gives each record to the first non-empty range whose plain end is not before its start.
std::vector<std::string> owned_records(const std::string& text, const Cuts& cuts, const Cuts& plain,
                                       std::optional<char> terminator) {
  std::vector<std::string> parts(cuts.size() - 1);
  std::size_t owner = 0;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
    end = terminator ? text.find(*terminator, start) : text.find_first_of("\r\n", start);
    end = std::min(end, text.size() - 1);
    end += !terminator && text.compare(end, 2, "\r\n") == 0 ? 2 : 1;
    while (cuts[owner + 1] == 0 || plain[owner + 1] < start) ++owner;
    parts[owner] += text.substr(start, end - start);
  }
  return parts;
}

std::vector<std::string> splittable_names() {
  std::vector<std::string> names;
  for (const Codec* codec : all_codecs()) {
    if (codec->splittable && is_built(*codec)) names.emplace_back(codec->name);
  }
  return names;
}

class Splittable : public testing::TestWithParam<std::string> {
 protected:
  void expect_exact_owners(const std::string& text, const std::string& stored, const Cuts& cuts,
                           std::size_t read_bytes) {
    const MemoryFile file(stored);
    const Cuts plain = plain_cuts(codec, stored, cuts);
    const auto parts = read_ranges(*make_range_decoder(codec, file), cuts, read_bytes);
    for (std::size_t at = 0; at < parts.size(); ++at) {
      ASSERT_TRUE(parts[at] == text.substr(plain[at], plain[at + 1] - plain[at])) << cuts[at];
    }
    for (const std::optional<char> terminator : {std::optional<char>(), std::optional('\n')}) {
      ASSERT_TRUE(read_ranges(*make_record_decoder(codec, file, terminator), cuts, read_bytes) ==
                  owned_records(text, cuts, plain, terminator));
    }
  }

  const Codec& codec = find_codec(GetParam());
};

INSTANTIATE_TEST_SUITE_P(, Splittable, testing::ValuesIn(splittable_names()),
                         [](const auto& test) { return test.param; });

TEST_P(Splittable, EveryRecordHasOneOwnerWhenBlocksAreTiny) {
  for (std::uint32_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::string text(1 + random() % 40, '\0');
    for (char& byte : text) byte = "\r\nab"[random() % 4];
    const std::string stored = encode_pieces(codec, text, 1 + random() % 5);
    const Cuts cuts =
        seed < 10 ? even_cuts(stored.size(), 1) : random_cuts(stored.size(), seed % 20, random);
    expect_exact_owners(text, stored, cuts, 1 + seed % 7);
  }
}

TEST_P(Splittable, EveryRecordHasOneOwnerWhenRecordsSpanBlocks) {
  const std::string text = sample_text(300'000, 1, true) + std::string(300'000, 'x') +
                           random_bytes(100'000, 2) + sample_text(200'000, 3, true);
  const std::string stored = encode_pieces(codec, text, 350'000, {.level = codec.levels.fast});
  for (std::uint32_t seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    expect_exact_owners(text, stored, random_cuts(stored.size(), 1 + 8 * seed, random), 70'000);
  }
}

TEST_P(Splittable, AFileOfNothingHasNothingInAnyRange) {
  const MemoryFile file(encode(codec, ""));
  const Cuts cuts = file.size() == 0 ? Cuts{0, 0} : even_cuts(file.size(), 1);
  EXPECT_THAT(read_ranges(*make_record_decoder(codec, file, {}), cuts), testing::Each(""));
}

TEST_P(Splittable, SomeRangeNoticesAnyDamage) {
  if (codec.name == "none") return;
  const std::string text = sample_text(200, 4);
  const std::string stored = encode_pieces(codec, text, 70);
  for (std::size_t at = 1; at < stored.size(); ++at) {
    SCOPED_TRACE(at);
    std::string flipped = stored;
    flipped[at] = static_cast<char>(flipped[at] ^ 1 << at % 8);
    for (const std::string& damaged : {flipped, stored.substr(0, at)}) {
      std::string decoded;
      const bool noticed =
          !error_of(ErrorCode::corrupt, [&] { decoded = read_whole(codec, damaged, 29); }).empty();
      // Only a cut between two bzip2 streams may shorten the result.
      const bool is_whole_streams =
          codec.name == "bzip2" && damaged.size() == at && stored.compare(at, 3, "BZh") == 0;
      EXPECT_TRUE(noticed || decoded == text || is_whole_streams);
    }
  }
}

TEST(Ranges, AnUnsplittableFileBelongsToTheRangeAtZero) {
  const MemoryFile file(encode_pieces(find_codec("gzip"), "a\nb\nc", 2));
  EXPECT_FALSE(is_splittable(find_codec("gzip"), file));
  EXPECT_THAT(read_ranges(*make_record_decoder(find_codec("gzip"), file, {}), {0, 0, 1, 22, 99}),
              testing::ElementsAre("", "a\nb\nc", "", ""));
}

TEST(Ranges, TheCheckerMissesNoRange) {
  const MemoryFile file("abcdef");
  const auto decoder = make_range_decoder(find_codec("none"), file);
  EXPECT_THROW(read_ranges(*decoder, {2, 6}), Error);
  EXPECT_THROW(read_ranges(*decoder, {0, 4}), Error);
}

TEST(Bzip2, RangesSurviveAFalseMagicInEveryBlock) {
  // The map of the bytes that such a block uses spells the magic.
  constexpr std::string_view alphabet = "\"#')/1347:=>ACFGIKLO";
  std::string text;
  while (text.size() < 250'000) text += alphabet;
  const Codec& bzip2 = find_codec("bzip2");
  const std::string stored = encode_pieces(bzip2, text, text.size(), {.level = 1});
  std::size_t magics = 0;
  std::uint64_t window = 0;
  for (std::size_t bit = 0; bit < stored.size() * 8; ++bit) {
    window = (window << 1 | (stored[bit / 8] >> (7 - bit % 8) & 1)) & 0xffffffffffff;
    magics += window == 0x314159265359 ? 1 : 0;
  }
  ASSERT_EQ(magics, 2 * blocks_of(bzip2, stored).size());
  for (const std::uint64_t range_bytes : {1, 10, 100}) {
    EXPECT_TRUE(read_whole(bzip2, stored, range_bytes) == text) << range_bytes;
  }
}

TEST(Bzip2, ARangeAloneNoticesDamageToItsFirstBlock) {
  const Codec& bzip2 = find_codec("bzip2");
  std::string stored = encode_pieces(bzip2, sample_text(350'000, 5), 350'000, {.level = 1});
  const StoredBlock second = blocks_of(bzip2, stored).at(1);
  stored[second.offset + 500] ^= 1;
  const MemoryFile file(stored);
  EXPECT_THROW(read_range(*make_range_decoder(bzip2, file), second.offset, file.size()), Error);
}

TEST(Bzip2, TheCombinedChecksumIsTestedAcrossRanges) {
  const Codec& bzip2 = find_codec("bzip2");
  std::string stored = encode_pieces(bzip2, sample_text(350'000, 6), 350'000, {.level = 1});
  stored[stored.size() - 2] ^= 1;
  EXPECT_THAT(error_of(ErrorCode::corrupt, [&] { read_whole(bzip2, stored, 9000); }),
              HasSubstr("combined checksum"));
}

TEST(Bgzf, MembersInsideUncompressedDataAreNotTakenForBlocks) {
  const Codec& bgzf = find_codec("bgzf");
  const std::string member = encode(bgzf, random_bytes(3000, 7));
  std::string plain;
  for (std::uint32_t seed = 0; seed < 8; ++seed) plain += random_bytes(40'000, seed + 8) + member;
  const std::string stored = encode(bgzf, plain);
  ASSERT_NE(stored.find(member, 70'000), std::string::npos);
  EXPECT_TRUE(is_splittable(find_codec("gzip"), MemoryFile(stored)));
  EXPECT_TRUE(read_whole(find_codec("gzip"), stored, 1000) == plain);
}

TEST(Lzop, AnIndexSparesTheWalkAndAStaleOneIsRefused) {
  const Codec& lzop = find_codec("lzop");
  if (!is_built(lzop)) GTEST_SKIP() << "built without LZO";
  const std::string text = sample_text(200'000, 9);
  const std::string stored = encode_pieces(lzop, text, 1000);
  const MemoryFile index(build_lzop_index(MemoryFile(stored)));
  EXPECT_TRUE(read_whole(lzop, stored, 777, {.lzop_index = &index}) == text);

  const MemoryFile file(stored);
  const auto decoder = make_range_decoder(lzop, file, {.lzop_index = &index});
  EXPECT_NE(read_range(*decoder, file.size() - 2000, file.size()), "");
  EXPECT_LT(file.read_count(), 20);

  const MemoryFile stale(build_lzop_index(MemoryFile(encode_pieces(lzop, text, 3000))));
  EXPECT_THAT(
      error_of(ErrorCode::corrupt, [&] { read_whole(lzop, stored, 9000, {.lzop_index = &stale}); }),
      HasSubstr("index"));
}

}  // namespace
}  // namespace spillway::test
