// The registry, blocks and streams, against themselves. Large strings are compared with ==, so
// that a failure does not print them.
#include <gmock/gmock.h>
#include <malloc.h>

#include "tests/codecs/support.h"

namespace spillway::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

TEST(Registry, FindsCodecsByNameClassExtensionAndId) {
  EXPECT_EQ(find_codec("ZStd").name, "zstd");
  EXPECT_EQ(find_codec("org.apache.hadoop.io.compress.DefaultCodec").name, "deflate");
  EXPECT_EQ(find_codec("DeflateCodec").name, "deflate");
  EXPECT_EQ(codec_for_path("a/b.txt.lzo_deflate").name, "lzo");
  EXPECT_EQ(codec_for_path("b.lzo").name, "lzop");
  EXPECT_EQ(codec_for_path("a.gz/b").name, "none");
  std::string names;
  for (std::uint8_t id = 0; codec_with_id(id); ++id) names.append(codec_with_id(id)->name) += ' ';
  EXPECT_EQ(names, "none deflate gzip bzip2 snappy lz4 zstd lzo lzop bgzf xz ");
}

TEST(Registry, RefusalsNameTheChoices) {
  const auto refusal = [](auto action) { return error_of(ErrorCode::invalid_argument, action); };
  EXPECT_THAT(refusal([] { std::ignore = find_codec(""); }), HasSubstr("gzip, bzip2"));
  EXPECT_THAT(refusal([] { encode(find_codec("bzip2"), "", {.level = 10}); }), HasSubstr("1 to 9"));
  if (!is_built(find_codec("lzo"))) {
    EXPECT_THAT(refusal([] { encode(find_codec("lzo"), ""); }), HasSubstr("spillway::lzo"));
  }
}

class EveryFormat : public testing::TestWithParam<Format> {
 protected:
  const Format& format = GetParam();
  const Codec& codec = *format.codec;
  const EncoderOptions options{.framing = format.framing};
};

INSTANTIATE_TEST_SUITE_P(, EveryFormat, testing::ValuesIn(built_formats()),
                         [](const auto& test) { return test.param.label; });

TEST_P(EveryFormat, BlocksRoundTripAndMustHaveTheirExactSize) {
  for (const int level : {codec.levels.least, codec.levels.most}) {
    const auto blocks = make_block_codec(codec, level);
    for (const std::string& plain : {""s, "a"s, random_bytes(70'000, 1), varied_bytes(30'000, 2)}) {
      std::string stored(blocks->max_stored_bytes(plain.size()), '\0');
      stored.resize(blocks->compress(plain, stored));
      const auto decompress = [&](std::string_view bytes, std::size_t size) {
        std::string decoded(size, '\0');
        blocks->decompress(bytes, decoded);
        return decoded;
      };
      EXPECT_TRUE(decompress(stored, plain.size()) == plain);
      EXPECT_THROW(decompress(stored, plain.size() + 1), Error);
      if (plain.empty()) continue;
      EXPECT_THROW(decompress(stored, plain.size() - 1), Error);
      EXPECT_THROW(decompress(stored.substr(0, stored.size() - 1), plain.size()), Error);
    }
  }
}

TEST_P(EveryFormat, StreamsAndPiecesRoundTripAtAnyReadSize) {
  const auto decoder = make_decoder(codec);
  for (const std::size_t size : {0, 1, 300, 2'200'000}) {
    const std::string plain = varied_bytes(size, 3);
    EXPECT_TRUE(decode(*decoder, encode(codec, plain, options), 1 << 20) == plain) << size;
    EXPECT_TRUE(decode(*decoder, encode_pieces(codec, plain, 300'001, options), 77) == plain)
        << size;
  }
}

TEST_P(EveryFormat, OneEncoderWritesManyStreamsThatConcatenate) {
  const auto encoder = make_encoder(codec, options);
  std::string plain;
  std::string stored;
  StringSink sink(stored);
  encoder->reset(sink);
  encoder->write("dropped");
  for (std::uint32_t number = 0; number < 100; ++number) {
    const std::string value = sample_text(number % 10 * 9, number);
    encoder->reset(sink);
    for (const char& byte : value) encoder->write({&byte, 1});
    encoder->finish();
    plain += value;
  }
  EXPECT_EQ(decode(codec, stored), plain);
  EXPECT_THROW(encoder->write("late"), Error);
}

TEST_P(EveryFormat, ASourceMayYieldOneByteAtATime) {
  struct Trickle final : ByteSource {
    ViewSource all;
    explicit Trickle(std::string_view bytes) : all(bytes, "") {}
    std::size_t read(std::span<char> room) override { return all.read(room.first(1)); }
    [[nodiscard]] std::string_view name() const override { return "trickle"; }
  };
  const std::string plain = varied_bytes(30'000, 4);
  const std::string stored = encode_pieces(codec, plain, 11'000, options);
  Trickle source(stored);
  const auto decoder = make_decoder(codec);
  decoder->reset(source);
  std::string decoded(plain.size() + 1, '\0');
  decoded.resize(decoder->read(decoded));
  EXPECT_TRUE(decoded == plain);
}

TEST_P(EveryFormat, TruncationAtAnyLengthNamesTheFileAndOffset) {
  if (codec.name == "none") return;
  const std::string plain = sample_text(2000, 5);
  const std::string stored = encode(codec, plain, options);
  const auto decoder = make_decoder(codec);
  const std::size_t header_bytes = make_piece_encoder(codec, options)->header().size();
  for (std::size_t size = 1; size < stored.size(); ++size) {
    if (!format.has_end_marker && size == header_bytes) continue;
    EXPECT_THAT(error_of(ErrorCode::corrupt, [&] { decode(*decoder, stored.substr(0, size)); }),
                HasSubstr("sample at offset "))
        << size;
    std::string room(1, '\0');
    EXPECT_THROW(decoder->read(room), Error);
  }
  EXPECT_EQ(decode(*decoder, stored), plain);
}

TEST_P(EveryFormat, AFlippedBitIsAnErrorOrHarmless) {
  if (codec.name == "none") return;
  const std::string plain = sample_text(600, 6) + std::string(300, 'x');
  const std::string stored = encode(codec, plain, options);
  const auto decoder = make_decoder(codec);
  for (std::size_t bit = 0; bit < stored.size() * 8; ++bit) {
    std::string damaged = stored;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
    try {
      const std::string decoded = decode(*decoder, damaged, 4096);
      // Snappy's format has no defence against a chunk's type turning into a skippable one.
      if (format.label == "snappy_native" && bit == 87) continue;
      EXPECT_TRUE(format.has_checksums ? decoded == plain : decoded.size() == plain.size()) << bit;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("sample at offset "));
    }
  }
}

TEST_P(EveryFormat, EmptyFilesAndTrailingBytesAreTreatedAsTheToolsDo) {
  const auto accepts = [&](const std::string& stored) {
    return error_of(ErrorCode::corrupt, [&] { decode(codec, stored); }).empty();
  };
  const auto is_one_of = [&](const std::string& labels) {
    return labels.find(' ' + format.label + ' ') != std::string::npos;
  };
  const std::string stored = encode(codec, "text\n", options);
  EXPECT_EQ(accepts(""), is_one_of(" none snappy snappy_native lz4 lz4_native lzo "));
  EXPECT_EQ(accepts(stored + std::string(512, '\0')),
            is_one_of(" none gzip bgzf bzip2 lzop snappy lz4 lzo xz "));
  EXPECT_EQ(accepts(stored + "trailing junk"), is_one_of(" none "));
  EXPECT_EQ(accepts(stored + std::string(512, '\0') + "junk"), is_one_of(" none "));
}

TEST_P(EveryFormat, BytesAfterAWholeStreamAreCalledTrailing) {
  if (!format.has_end_marker) return;
  const std::string stored = encode(codec, "text\n", options);
  for (const std::string& junk : {"\n"s, "junk"s, sample_text(500, 1)}) {
    EXPECT_THAT(error_of(ErrorCode::corrupt, [&] { decode(codec, stored + junk); }),
                HasSubstr("at offset " + std::to_string(stored.size()) + ": trailing bytes"));
    const std::string padded = stored + '\0';
    EXPECT_THAT(error_of(ErrorCode::corrupt, [&] { decode(codec, padded + junk); }),
                HasSubstr("trailing bytes"));
    EXPECT_THAT(error_of(ErrorCode::corrupt, [&] { decode(codec, junk); }),
                testing::Not(HasSubstr("trailing")));
  }
  EXPECT_THAT(error_of(ErrorCode::corrupt, [&] { decode(codec, stored + stored.substr(0, 2)); }),
              HasSubstr("truncated"));
}

TEST_P(EveryFormat, MagicAndBlocksDescribeTheFile) {
  const std::string stored = encode_pieces(codec, sample_text(50'000, 7), 20'000, options);
  EXPECT_EQ(guess_codec(stored.substr(0, 32)), format.has_checksums ? &codec : nullptr);
  const bool is_one_block = codec.name == "deflate" || codec.name == "gzip" ||
                            codec.name == "zstd" || codec.name == "xz" ||
                            format.label == "lz4_native";
  std::vector<std::uint64_t> sizes;
  std::uint64_t end = make_piece_encoder(codec, options)->header().size();
  for (const StoredBlock& block : blocks_of(codec, stored)) {
    sizes.push_back(block.plain_bytes);
    if (codec.name != "bzip2" && !is_one_block) {
      EXPECT_EQ(block.offset, end);
    }
    end = block.offset + block.stored_bytes;
  }
  std::vector<std::uint64_t> expected{20'000, 20'000, 10'000};
  if (codec.name == "none") expected = {};
  if (is_one_block) expected = {50'000};
  if (codec.name == "bgzf") expected.push_back(0);
  EXPECT_EQ(sizes, expected);
}

std::size_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

TEST_P(EveryFormat, CodersStayWithinTheirStatedMemory) {
  if (const std::string probe(1 << 20, 'x'); heap_bytes() < probe.size()) {
    GTEST_SKIP() << "a sanitizer has replaced the allocator";
  }
  constexpr std::size_t allocator_slack = 16 << 10;
  const std::string plain = random_bytes(400'000, 8) + std::string(700'000, 'x');
  std::string stored;
  stored.reserve(2 * plain.size());
  std::string decoded(plain.size() + 1, '\0');
  for (const int level : {codec.levels.fast, codec.levels.usual, std::min(codec.levels.most, 10)}) {
    stored.clear();
    StringSink sink(stored);
    std::size_t before = heap_bytes();
    const auto encoder = make_encoder(codec, {.level = level, .framing = format.framing});
    encoder->reset(sink);
    encoder->write(plain);
    encoder->finish();
    EXPECT_LE(heap_bytes(), before + encoder->memory_bytes() + allocator_slack) << level;

    ViewSource source(stored, "sample");
    before = heap_bytes();
    const auto decoder = make_decoder(codec, {.max_window_bytes = 2 << 20});
    decoder->reset(source);
    while (decoder->read(std::span(decoded).first(1000)) > 0) {
    }
    EXPECT_LE(heap_bytes(), before + decoder->memory_bytes() + allocator_slack) << level;
  }
}

TEST(Limits, AHugeLengthAllocatesOnlyWhatArrives) {
  const auto decoder = make_decoder(find_codec("lz4"));
  const std::size_t before = heap_bytes();
  EXPECT_THAT(error_of(ErrorCode::corrupt, [&] { decode(*decoder, "\x7f\0\0\0\x07\0\0\0data"s); }),
              HasSubstr("offset 12: the data ends too soon"));
  EXPECT_LE(heap_bytes(), before + 100'000);
}

TEST(Limits, AWindowOverTheLimitNamesTheRemedy) {
  const Codec& zstd = find_codec("zstd");
  const std::string stored = encode(zstd, std::string(1'000'000, 'x'));
  const DecoderOptions options{.max_window_bytes = 500'000, .window_remedy = "raise -S"};
  EXPECT_EQ(error_of(ErrorCode::limit, [&] { decode(zstd, stored, options); }),
            "cannot decode sample at offset 0: it has a zstd window of 1000000 bytes, and the "
            "limit is 500000; raise -S");
}

TEST(Limits, TheLargestWindowIsFoundWithoutDecoding) {
  const Codec& zstd = find_codec("zstd");
  const auto window_of = [&](const std::string& stored) {
    ViewSource source(stored, "sample");
    return largest_window_bytes(zstd, source);
  };
  const std::string small = encode(zstd, varied_bytes(400'000, 1));
  const std::string skippable = "\x50\x2a\x4d\x18\x02\0\0\0.."s;
  const std::string long_27 = "\x28\xb5\x2f\xfd\0\x88\x01\0\0"s;
  EXPECT_EQ(window_of(""), 0);
  EXPECT_EQ(window_of(small + "junk"), 400'000);
  EXPECT_EQ(window_of(small.substr(0, 100)), 400'000);
  EXPECT_EQ(window_of(skippable + small + long_27 + small), 1 << 27);
  EXPECT_THAT([&] { decode(zstd, long_27, {.max_window_bytes = 1 << 26}); },
              testing::Throws<WindowError>(testing::Property(&WindowError::window_bytes, 1 << 27)));
  // A frame that states its size needs no more than that.
  const std::string sized = "\x28\xb5\x2f\xfd\x80\x88\x01\0\0\0\x09\0\0x"s;
  EXPECT_EQ(window_of(sized), 1);
  EXPECT_EQ(decode(zstd, sized, {.max_window_bytes = 0}), "x");
}

TEST(Gzip, ReadsEveryOptionalHeaderField) {
  const Codec& gzip = find_codec("gzip");
  const std::string header = "\x1f\x8b\x08\x1e\0\0\0\0\0\x03\x04\0XY\0\0name\0note\0"s;
  const std::string body = encode(gzip, "text").substr(10);
  EXPECT_EQ(decode(gzip, header + "\x03\xd5" + body), "text");
  EXPECT_THAT(error_of(ErrorCode::corrupt, [&] { decode(gzip, header + "??" + body); }),
              HasSubstr("header fails its checksum"));
}

TEST(Snappy, ReadsTheFramingFormatAsSpecified) {
  // The CRC-32C of these digits is the standard check value, e3069283; masked, it is c78ab0e5.
  const std::string identifier = "\xff\x06\0\0sNaPpY"s;
  const std::string chunk = "\x01\x0d\0\0\xe5\xb0\x8a\xc7"s + "123456789";
  const std::string padding = "\xfe\x02\0\0\0\0"s;
  const Codec& snappy = find_codec("snappy");
  EXPECT_EQ(encode(snappy, "123456789", {.framing = Framing::native}), identifier + chunk);
  EXPECT_EQ(decode(snappy, identifier + padding + chunk + identifier), "123456789");
  EXPECT_THROW(decode(snappy, identifier + "\x02" + chunk.substr(1)), Error);
}

}  // namespace
}  // namespace spillway::test
