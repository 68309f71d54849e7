// Pieces must join into one stream, whatever the data and wherever it is cut.
#include <gmock/gmock.h>

#include <random>

#include "tests/codecs/support.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

// Stretches of noise, of text, and of short periods with the odd change. Periods of 1, 4 and 8 are
// the offsets that a zstd frame starts with.
std::string periodic_bytes(std::size_t bytes, std::mt19937& random) {
  constexpr std::array<std::size_t, 8> periods{1, 1, 4, 8, 8, 3, 7, 2};
  const std::size_t longest_stretch = std::size_t{16} << random() % 15;
  std::string data;
  while (data.size() < bytes) {
    const std::size_t size = 1 + random() % longest_stretch;
    const auto seed = static_cast<std::uint32_t>(random());
    if (random() % 3 == 0) {
      data += random() % 2 == 0 ? random_bytes(size, seed) : sample_text(size, seed);
      continue;
    }
    std::string period = random_bytes(periods[random() % periods.size()], seed);
    const std::size_t steadiness = std::size_t{1} << random() % 14;
    for (const std::size_t end = data.size() + size; data.size() < end; data += period) {
      if (random() % steadiness == 0) period[0] = static_cast<char>(random());
    }
  }
  data.resize(bytes);
  return data;
}

TEST(Joining, ZstdPiecesMakeOneFrameAtEveryLevel) {
  const Codec& zstd = find_codec("zstd");
  for (std::uint32_t seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    // The highest levels are too slow for pieces of several blocks.
    const bool is_large = seed < 80;
    const int level = static_cast<int>(seed % (is_large ? 20 : 30)) - 7;
    const std::size_t piece_bytes = is_large ? 280'000 : 1 + random() % (8U << random() % 10);
    const std::string plain = periodic_bytes(piece_bytes * (is_large ? 2 : 9), random);
    const std::string stored = encode_pieces(zstd, plain, piece_bytes, {.level = level});
    ASSERT_TRUE(decode(zstd, stored) == plain) << "seed " << seed;
    ASSERT_EQ(blocks_of(zstd, stored).size(), 1) << "seed " << seed;
  }
}

// Two letters match at every offset, so the strongest search tries every way to name a recent one.
TEST(Joining, ZstdPiecesOfTwoLettersJoin) {
  const Codec& zstd = find_codec("zstd");
  std::string plain = random_bytes(150'000, 1);
  for (char& byte : plain) byte = (byte & 3) == 0 ? 'a' : 'b';
  EXPECT_TRUE(decode(zstd, encode_pieces(zstd, plain, 60, {.level = 19})) == plain);
}

// From 32,512 sequences on, a block states their number in three bytes.
TEST(Joining, AZstdBlockOfTheShortestMatchesJoins) {
  const Codec& zstd = find_codec("zstd");
  std::mt19937 random(1);
  const std::string words = random_bytes(3 * 1024, 2);
  std::string piece(20, 'x');
  while (piece.size() < 128 << 10) piece.append(words, 3 * (random() % 1024), 3);
  const std::string plain = sample_text(piece.size(), 3) + piece;
  EXPECT_TRUE(decode(zstd, encode_pieces(zstd, plain, piece.size(), {.level = 13})) == plain);
}

// Each piece starts with a run, and its later blocks repeat the first one's code for offsets.
TEST(Joining, ZstdPiecesAreNoLargerThanFrames) {
  const Codec& zstd = find_codec("zstd");
  std::string piece;
  for (int number = 0; number < 40'000; ++number) {
    piece += "0000000" + std::to_string(100'000 + number) + '\n';
  }
  for (const int level : {1, 3, 7, 12, 16}) {
    const std::string stored = encode_pieces(zstd, piece + piece, piece.size(), {.level = level});
    EXPECT_TRUE(decode(zstd, stored) == piece + piece) << level;
    const std::size_t frame_bytes = encode(zstd, piece, {.level = level}).size();
    EXPECT_LE(stored.size(), 2 * frame_bytes + frame_bytes / 25) << level;
  }
}

TEST(Joining, AContentChecksumIsOptionalButMustSeeEveryByte) {
  for (const char* name : {"zstd", "lz4"}) {
    const Codec& codec = find_codec(name);
    const auto encoder = make_piece_encoder(codec, {.framing = Framing::native});
    std::string piece(encoder->max_stored_bytes(4), '\0');
    const PieceSummary summary = encoder->encode("text", piece);
    piece.resize(summary.stored_bytes);
    EXPECT_EQ(decode(codec, encoder->header() + piece + encoder->trailer(summary)), "text");

    ByteSink& checksum = *encoder->start_content_checksum();
    checksum.write("te");
    EXPECT_THROW(std::ignore = encoder->trailer(summary), Error);
    checksum.write("st");
    const std::string wrong = encoder->sized_header(4) + piece + encoder->trailer(summary);
    EXPECT_THAT(error_of(ErrorCode::corrupt, [&] { decode(codec, wrong); }),
                testing::ContainsRegex("[cC]hecksum"));
  }
}

TEST(Joining, SummariesMayBeAppendedInAnyGrouping) {
  for (const char* name : {"deflate", "gzip", "bzip2"}) {
    const Codec& codec = find_codec(name);
    const auto encoder = make_piece_encoder(codec);
    std::string plain;
    std::string stored = encoder->header();
    PieceSummary all;
    for (const std::uint32_t pieces : {3, 0, 1, 40, 2}) {
      PieceSummary group;
      for (std::uint32_t piece = 0; piece < pieces; ++piece) {
        const std::string text = sample_text(1 + 37 * piece, piece);
        std::string room(encoder->max_stored_bytes(text.size()), '\0');
        const PieceSummary summary = encoder->encode(text, room);
        group.append(summary);
        stored.append(room, 0, summary.stored_bytes);
        plain += text;
      }
      all.append(group);
    }
    EXPECT_TRUE(decode(codec, stored + encoder->trailer(all)) == plain) << name;
  }
}

TEST(Joining, ReadersThatStopAfterOneStreamGetEverything) {
  SPILLWAY_NEEDS(has_program("python3"), "python3");
  const Scratch scratch;
  scratch.write("read.py", R"(import bz2, sys, zlib
reader = bz2.BZ2Decompressor() if sys.argv[1] == 'bzip2' else zlib.decompressobj(47)
sys.stdout.buffer.write(reader.decompress(sys.stdin.buffer.read()))
sys.exit(not reader.eof or reader.unused_data != b'')
)");
  // Runs of 4 grow in bzip2's first stage, runs of 259 are cut there, and noise fills a block.
  std::string runs;
  for (int run = 0; run < 60'000; ++run) runs.append(run % 500 == 0 ? 259 : 4, "abc"[run % 3]);
  std::string plain = runs + random_bytes(210'000, 1) + varied_bytes(600'000, 2);
  // Pairs that never recur make bzip2's first code long.
  for (int pair = 0; pair < 1 << 16; ++pair) {
    if (pair >> 8 < pair % 256) plain += {static_cast<char>(pair >> 8), static_cast<char>(pair)};
  }
  for (const std::string name : {"deflate", "gzip", "bzip2"}) {
    const Codec& codec = find_codec(name);
    const auto expect_whole = [&](const std::string& stored, std::string_view expected) {
      const Outcome outcome = scratch.run("python3 read.py " + name, stored);
      EXPECT_EQ(outcome.status, 0) << name << outcome.err;
      EXPECT_TRUE(outcome.out == expected) << name << ", " << expected.size() << " bytes";
    };
    expect_whole(encode(codec, ""), "");
    expect_whole(encode_pieces(codec, "", 1), "");
    expect_whole(encode(codec, plain, {.level = 1}), plain);
    expect_whole(encode_pieces(codec, plain, 500'000, {.level = 1}), plain);
    const std::string_view tail = std::string_view(plain).substr(plain.size() - 80'000);
    expect_whole(encode_pieces(codec, tail, 4001), tail);
  }
}

}  // namespace
}  // namespace spillway::test
