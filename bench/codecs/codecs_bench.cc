// Speed both ways, and ratio, for each codec: as a stream, and as the bare library's one-shot calls
// on the same pieces, without framing or checksums. Where the library can read the stream itself,
// that is a third case. Speeds count plain bytes.
//
//   codecs_bench [Google Benchmark's options] [FILE]
#include <benchmark/benchmark.h>
#include <bzlib.h>
#include <libdeflate.h>
#include <lz4frame.h>
#include <spillway/codec_stream.h>
#include <zstd.h>

#include <cstdio>
#include <fstream>
#include <random>
#include <sstream>
#include <vector>

namespace spillway {
namespace {

// Lines of made-up words, a few of them common and most rare.
std::string sample_text() {
  std::mt19937 random(1);
  std::vector<std::string> words(1 << 15);
  for (std::string& word : words) {
    word.resize(2 + random() % 9);
    for (char& letter : word) letter = static_cast<char>('a' + random() % 26);
  }
  std::string text;
  while (text.size() < 8 << 20) {
    const auto commonness = random() % 15;
    text += words[random() % words.size() >> commonness];
    text += random() % 10 == 0 ? '\n' : ' ';
  }
  return text;
}

struct Case {
  const Codec* codec;
  EncoderOptions options;
  std::string_view plain;
};

void report(benchmark::State& state, const Case& test, std::size_t stored_bytes) {
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(test.plain.size()));
  state.counters["ratio"] =
      static_cast<double>(test.plain.size()) / static_cast<double>(stored_bytes);
}

void write_stream(Encoder& encoder, std::string_view plain, ByteSink& sink) {
  encoder.reset(sink);
  encoder.write(plain);
  encoder.finish();
}

struct CountingSink final : ByteSink {
  std::size_t count = 0;
  void write(std::string_view bytes) override { count += bytes.size(); }
};

void encode_stream(benchmark::State& state, const Case& test) {
  const auto encoder = make_encoder(*test.codec, test.options);
  CountingSink sink;
  while (state.KeepRunning()) write_stream(*encoder, test.plain, sink);
  report(state, test, sink.count / state.iterations());
}

std::string stored_stream(const Case& test) {
  std::string stored;
  StringSink sink(stored);
  write_stream(*make_encoder(*test.codec, test.options), test.plain, sink);
  return stored;
}

void decode_stream(benchmark::State& state, const Case& test) {
  const std::string stored = stored_stream(test);
  const auto decoder = make_decoder(*test.codec);
  std::vector<char> room(std::min<std::size_t>(test.plain.size() + 1, 2 << 20));
  while (state.KeepRunning()) {
    ViewSource source(stored, "the sample");
    decoder->reset(source);
    while (decoder->read(room) == room.size()) {
    }
  }
  report(state, test, stored.size());
}

// A BlockCodec is one call into its library, but for decoding bzip2.
struct BareLibrary {
  explicit BareLibrary(const Case& test)
      : blocks(make_block_codec(*test.codec, test.options.level)) {
    const std::size_t size = make_piece_encoder(*test.codec, test.options)->preferred_piece_bytes();
    for (std::size_t at = 0; at < test.plain.size(); at += size) {
      pieces.push_back(test.plain.substr(at, size));
    }
    room.resize(blocks->max_stored_bytes(size));
  }

  std::unique_ptr<BlockCodec> blocks;
  std::vector<std::string_view> pieces;
  std::vector<char> room;
};

void encode_bare(benchmark::State& state, const Case& test) {
  BareLibrary bare(test);
  std::size_t stored_bytes = 0;
  while (state.KeepRunning()) {
    for (const auto piece : bare.pieces) stored_bytes += bare.blocks->compress(piece, bare.room);
  }
  report(state, test, stored_bytes / state.iterations());
}

void decode_bare(benchmark::State& state, const Case& test) {
  BareLibrary bare(test);
  std::vector<std::string> stored;
  std::size_t stored_bytes = 0;
  for (const auto piece : bare.pieces) {
    stored_bytes +=
        stored.emplace_back(bare.room.data(), bare.blocks->compress(piece, bare.room)).size();
  }
  while (state.KeepRunning()) {
    for (std::size_t at = 0; at < stored.size(); ++at) {
      auto size = static_cast<unsigned>(bare.pieces[at].size());
      if (test.codec->name != "bzip2") {
        bare.blocks->decompress(stored[at], {bare.room.data(), size});
      } else if (BZ2_bzBuffToBuffDecompress(bare.room.data(), &size, stored[at].data(),
                                            static_cast<unsigned>(stored[at].size()), 0,
                                            0) != BZ_OK) {
        state.SkipWithError("libbz2 failed");
      }
    }
  }
  report(state, test, stored_bytes);
}

// Where a library reads our stream itself, checksums and all: one call for each member or frame,
// into room for all of it. Returns the stored bytes used, or 0 on failure.
using ReadFrame = std::function<std::size_t(std::string_view stored, std::span<char> room)>;

ReadFrame library_reader(const Case& test) {
  const std::string_view name = test.codec->name;
  if (name == "gzip" || name == "bgzf" || name == "deflate") {
    const auto read =
        name == "deflate" ? libdeflate_zlib_decompress_ex : libdeflate_gzip_decompress_ex;
    const std::shared_ptr<libdeflate_decompressor> state(libdeflate_alloc_decompressor(),
                                                         libdeflate_free_decompressor);
    return [=](std::string_view stored, std::span<char> room) {
      std::size_t used = 0;
      std::size_t size = 0;
      const auto result =
          read(state.get(), stored.data(), stored.size(), room.data(), room.size(), &used, &size);
      return result == LIBDEFLATE_SUCCESS ? used : 0;
    };
  }
  if (name == "zstd") {
    const std::shared_ptr<ZSTD_DCtx> state(ZSTD_createDCtx(), ZSTD_freeDCtx);
    return [=](std::string_view stored, std::span<char> room) {
      const std::size_t used = ZSTD_findFrameCompressedSize(stored.data(), stored.size());
      return ZSTD_isError(
                 ZSTD_decompressDCtx(state.get(), room.data(), room.size(), stored.data(), used))
                 ? 0
                 : used;
    };
  }
  if (name != "lz4" || test.options.framing != Framing::native) return nullptr;
  LZ4F_dctx* context = nullptr;
  LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
  const std::shared_ptr<LZ4F_dctx> state(context, LZ4F_freeDecompressionContext);
  return [=](std::string_view stored, std::span<char> room) {
    std::size_t used = stored.size();
    std::size_t size = room.size();
    return LZ4F_decompress(state.get(), room.data(), &size, stored.data(), &used, nullptr) == 0
               ? used
               : 0;
  };
}

void decode_library(benchmark::State& state, const Case& test) {
  const std::string stored = stored_stream(test);
  const ReadFrame read = library_reader(test);
  std::vector<char> room(test.plain.size());
  while (state.KeepRunning()) {
    std::string_view rest = stored;
    for (std::size_t used = 1; used > 0 && !rest.empty(); rest.remove_prefix(used))
      used = read(rest, room);
    if (!rest.empty()) state.SkipWithError("the library failed");
  }
  report(state, test, stored.size());
}

void add_cases(const std::string& name, const Case& test) {
  benchmark::RegisterBenchmark((name + "/encode/stream").c_str(), encode_stream, test);
  benchmark::RegisterBenchmark((name + "/encode/bare").c_str(), encode_bare, test);
  benchmark::RegisterBenchmark((name + "/decode/stream").c_str(), decode_stream, test);
  benchmark::RegisterBenchmark((name + "/decode/bare").c_str(), decode_bare, test);
  if (library_reader(test))
    benchmark::RegisterBenchmark((name + "/decode/library").c_str(), decode_library, test);
  // As SequenceFile's compressed values are.
  const Case tiny{test.codec, test.options, test.plain.substr(0, 100)};
  benchmark::RegisterBenchmark((name + "/encode/tiny").c_str(), encode_stream, tiny);
  benchmark::RegisterBenchmark((name + "/decode/tiny").c_str(), decode_stream, tiny);
}

void add_all_cases(std::string_view plain) {
  for (const Codec* codec : all_codecs()) {
    if (!codec->is_available() || codec->name == "none") continue;
    const std::string name(codec->name);
    add_cases(name, {codec, {codec->levels.usual, Framing::hadoop}, plain});
    if (name == "snappy" || name == "lz4") {
      add_cases(name + "_native", {codec, {codec->levels.usual, Framing::native}, plain});
    }
  }
}

std::string read_file(const char* path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

}  // namespace
}  // namespace spillway

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const std::string plain = argc > 1 ? spillway::read_file(argv[1]) : spillway::sample_text();
  if (plain.empty()) {
    std::fprintf(stderr, "codecs_bench: %s is empty or unreadable\n", argv[1]);
    return 2;
  }
  spillway::add_all_cases(plain);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
