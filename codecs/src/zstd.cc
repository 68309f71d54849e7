// Zstandard. Hadoop's streams are the standard frames.
#define ZSTD_STATIC_LINKING_ONLY  // For memory estimates and frame headers.
#include <zstd.h>
#include <zstd_errors.h>

#include "factories.h"
#include "piece_format.h"
#include "stream_decoder.h"

namespace spillway::codecs {
namespace {

using namespace std::string_view_literals;

using Compressor = Owned<ZSTD_CCtx, ZSTD_freeCCtx>;
using Decompressor = Owned<ZSTD_DCtx, ZSTD_freeDCtx>;

std::size_t compressed(std::size_t result) {
  if (ZSTD_isError(result)) fail_to_compress("zstd");
  return result;
}

Compressor make_compressor(int level, bool with_checksum) {
  Compressor compressor(allocated(ZSTD_createCCtx()));
  compressed(ZSTD_CCtx_setParameter(compressor.get(), ZSTD_c_compressionLevel, level));
  compressed(ZSTD_CCtx_setParameter(compressor.get(), ZSTD_c_checksumFlag, with_checksum));
  return compressor;
}

// A block is one frame.
class ZstdBlocks final : public BlockCodec {
 public:
  explicit ZstdBlocks(int level, bool with_checksum = false)
      : level_(level), with_checksum_(with_checksum) {}

  std::size_t max_stored_bytes(std::size_t plain_bytes) const override {
    return ZSTD_compressBound(plain_bytes);
  }

  std::size_t compress(std::string_view plain, std::span<char> stored) override {
    if (!compressor_) compressor_ = make_compressor(level_, with_checksum_);
    return compressed(ZSTD_compress2(compressor_.get(), stored.data(), stored.size(), plain.data(),
                                     plain.size()));
  }

  void decompress(std::string_view stored, std::span<char> plain) override {
    if (!decompressor_) decompressor_.reset(allocated(ZSTD_createDCtx()));
    const std::size_t result = ZSTD_decompressDCtx(decompressor_.get(), plain.data(), plain.size(),
                                                   stored.data(), stored.size());
    if (result != plain.size()) fail_block("zstd");
  }

  std::size_t memory_bytes(std::size_t plain_bytes) const override {
    // zstd has other parameters for small inputs, and some of those take more memory.
    std::size_t most = 0;
    for (const std::size_t bytes :
         {std::size_t{16} << 10, std::size_t{128} << 10, std::size_t{256} << 10, plain_bytes}) {
      const std::size_t size = std::max<std::size_t>(1, std::min(bytes, plain_bytes));
      most = std::max(most, ZSTD_estimateCCtxSize_usingCParams(ZSTD_getCParams(level_, size, 0)));
    }
    return most + ZSTD_estimateDCtxSize();
  }

 private:
  int level_;
  bool with_checksum_;
  Compressor compressor_;  // Each is made on first use, as most objects work one way only.
  Decompressor decompressor_;
};

class ZstdDecoder final : public StreamDecoder {
 public:
  explicit ZstdDecoder(const DecoderOptions& options)
      : StreamDecoder(options), context_(allocated(ZSTD_createDCtx())) {
    ZSTD_DCtx_setMaxWindowSize(context_.get(), max_window_bytes());
  }

  std::size_t memory_bytes() const override {
    return ZSTD_estimateDStreamSize(max_window_bytes()) + ZSTD_BLOCKSIZE_MAX +
           Input::overhead_bytes + 4096;
  }

 private:
  void restart() override {
    ZSTD_DCtx_reset(context_.get(), ZSTD_reset_session_only);
    has_begun_ = false;
    wanted_bytes_ = 0;
  }

  bool step(std::span<char>& room) override {
    if (wanted_bytes_ == 0) {
      if (has_begun_ && input.at_end()) return false;
      begin_frame();
    }
    // Given a whole block at once, the library decodes it without first copying it.
    const std::string_view stored =
        input.peek(std::clamp<std::size_t>(wanted_bytes_, 1, ZSTD_BLOCKSIZE_MAX));
    ZSTD_inBuffer from{stored.data(), stored.size(), 0};
    ZSTD_outBuffer to{room.data(), room.size(), 0};
    wanted_bytes_ = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_isError(wanted_bytes_)) {
      if (ZSTD_getErrorCode(wanted_bytes_) == ZSTD_error_memory_allocation) fail_no_memory();
      input.fail("bad zstd data (" + std::string(ZSTD_getErrorName(wanted_bytes_)) + ")");
    }
    input.skip(from.pos);
    room = room.subspan(to.pos);
    frame_.plain_bytes += to.pos;
    if (wanted_bytes_ == 0) {
      end_block(frame_.offset, frame_.plain_bytes);
    } else if (stored.empty() && to.pos == 0) {
      input.fail_truncated();
    }
    return true;
  }

  // The library enforces the limit too, but does not say how much the frame needs.
  void begin_frame() {
    const std::string_view head = input.peek(ZSTD_FRAMEHEADERSIZE_MAX);
    ZSTD_frameHeader header;
    if (ZSTD_getFrameHeader(&header, head.data(), head.size()) == 0 &&
        header.windowSize > max_window_bytes()) {
      fail_window("a zstd window of " + std::to_string(header.windowSize) + " bytes");
    }
    frame_ = {.offset = input.offset()};
    has_begun_ = true;
  }

  Decompressor context_;
  StoredBlock frame_;
  std::size_t wanted_bytes_ = 0;  // 0 between frames.
  bool has_begun_ = false;
};

// Each piece is a frame. The higher levels owe their ratio to long windows, so get longer pieces.
std::unique_ptr<PieceFormat> make_format(int level, Framing /*framing*/) {
  constexpr auto empty_frame = "\x28\xb5\x2f\xfd\x24\0\x01\0\0\x99\xe9\xd8\x51"sv;
  const unsigned piece_bits = std::clamp(ZSTD_getCParams(level, 0, 0).windowLog, 20U, 23U);
  return std::make_unique<ConcatenatedFormat>(
      std::make_unique<ZstdBlocks>(level, /*with_checksum=*/true), std::size_t{1} << piece_bits,
      empty_frame);
}

// LZ4 has the same skippable frames, but only pzstd is known to start a file with one.
bool has_magic(std::string_view head) {
  return head.starts_with("\x28\xb5\x2f\xfd") || head.starts_with("\x50\x2a\x4d\x18");
}

constexpr CodecFactories factories{.block_codec = make<ZstdBlocks>,
                                   .decoder = make<ZstdDecoder>,
                                   .piece_format = make_format,
                                   .has_magic = has_magic};

}  // namespace

extern constexpr Codec zstd_codec{
    .name = "zstd",
    .id = 6,
    .extensions = {".zst", ".zstd"},
    .hadoop_classes = {"org.apache.hadoop.io.compress.ZStandardCodec"},
    .levels = {.least = -7, .most = 22, .usual = 3, .fast = 1},
    .factories = &factories};

}  // namespace spillway::codecs
