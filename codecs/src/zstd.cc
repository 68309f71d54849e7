// Zstandard. Hadoop's streams are the standard frames.
#define ZSTD_STATIC_LINKING_ONLY  // For memory estimates and frame headers.
#include <zstd.h>
#include <zstd_errors.h>

#include "content_checksum.h"
#include "factories.h"
#include "piece_format.h"
#include "stream_decoder.h"
#include "zstd_join.h"

namespace spillway::codecs {
namespace {

constexpr std::string_view frame_magic = "\x28\xb5\x2f\xfd";

using Compressor = Owned<ZSTD_CCtx, ZSTD_freeCCtx>;
using Decompressor = Owned<ZSTD_DCtx, ZSTD_freeDCtx>;

std::size_t compressed(std::size_t result) {
  if (ZSTD_isError(result)) fail_to_compress("zstd");
  return result;
}

void set_parameter(const Compressor& compressor, ZSTD_cParameter parameter, int value) {
  compressed(ZSTD_CCtx_setParameter(compressor.get(), parameter, value));
}

Compressor make_compressor(int level) {
  Compressor compressor(allocated(ZSTD_createCCtx()));
  set_parameter(compressor, ZSTD_c_compressionLevel, level);
  return compressor;
}

std::size_t compress_frame(const Compressor& compressor, std::string_view plain,
                           std::span<char> stored) {
  return compressed(
      ZSTD_compress2(compressor.get(), stored.data(), stored.size(), plain.data(), plain.size()));
}

// zstd has other parameters for small inputs, and some of those take more memory.
std::size_t compressor_bytes(int level, std::size_t plain_bytes) {
  std::size_t most = 0;
  for (const std::size_t bytes :
       {std::size_t{16} << 10, std::size_t{128} << 10, std::size_t{256} << 10, plain_bytes}) {
    const std::size_t size = std::max<std::size_t>(1, std::min(bytes, plain_bytes));
    most = std::max(most, ZSTD_estimateCCtxSize_usingCParams(ZSTD_getCParams(level, size, 0)));
  }
  return most;
}

// Nothing if the header that comes next is damaged or cut short.
std::optional<ZSTD_frameHeader> peek_frame_header(Input& input) {
  const std::string_view head = input.peek(ZSTD_FRAMEHEADERSIZE_MAX);
  ZSTD_frameHeader header;
  if (ZSTD_getFrameHeader(&header, head.data(), head.size()) != 0) return std::nullopt;
  return header;
}

// The library holds no more than the whole frame, whatever window the writer allowed itself.
std::uint64_t held_window_bytes(const ZSTD_frameHeader& header) {
  return std::min(header.windowSize, header.frameContentSize);
}

// A block is one frame.
class ZstdBlocks final : public BlockCodec {
 public:
  explicit ZstdBlocks(int level) : level_(level) {}

  std::size_t max_stored_bytes(std::size_t plain_bytes) const override {
    return ZSTD_compressBound(plain_bytes);
  }

  std::size_t compress(std::string_view plain, std::span<char> stored) override {
    if (!compressor_) compressor_ = make_compressor(level_);
    return compress_frame(compressor_, plain, stored);
  }

  void decompress(std::string_view stored, std::span<char> plain) override {
    if (!decompressor_) decompressor_.reset(allocated(ZSTD_createDCtx()));
    const std::size_t result = ZSTD_decompressDCtx(decompressor_.get(), plain.data(), plain.size(),
                                                   stored.data(), stored.size());
    if (result != plain.size()) fail_block("zstd");
  }

  std::size_t memory_bytes(std::size_t plain_bytes) const override {
    return compressor_bytes(level_, plain_bytes) + ZSTD_estimateDCtxSize();
  }

 private:
  int level_;
  Compressor compressor_;  // Each is made on first use, as most objects work one way only.
  Decompressor decompressor_;
};

class ZstdDecoder final : public StreamDecoder {
 public:
  explicit ZstdDecoder(const DecoderOptions& options)
      : StreamDecoder(options), context_(allocated(ZSTD_createDCtx())) {
    ZSTD_DCtx_setMaxWindowSize(context_.get(), most_window_bytes);  // begin_frame() sets the limit.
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

  void begin_frame() {
    const std::string_view head = input.peek(4);
    if (!input.may_start_with(frame_magic) && ZSTD_isFrame(head.data(), head.size()) == 0) {
      input.fail_no_stream("zstd", has_begun_);
    }
    if (const std::optional<ZSTD_frameHeader> header = peek_frame_header(input)) {
      const std::uint64_t bytes = held_window_bytes(*header);
      if (header->windowSize > most_window_bytes) {
        input.fail("bad zstd data (its window is over 2 GiB, which zstd never writes)");
      } else if (bytes > max_window_bytes()) {
        fail_window("a zstd window of " + std::to_string(bytes) + " bytes", bytes);
      }
    }
    frame_ = {.offset = input.offset()};
    has_begun_ = true;
  }

  Decompressor context_;
  StoredBlock frame_;
  std::size_t wanted_bytes_ = 0;  // 0 between frames.
  bool has_begun_ = false;
};

// Many readers stop after one frame, so a piece is a row of blocks.
class ZstdFormat final : public PieceFormat {
 public:
  ZstdFormat(int level, Framing /*framing*/)
      : level_(level), window_log_(std::min(ZSTD_getCParams(level, 0, 0).windowLog, 23U)) {}

  // The higher levels owe their ratio to long windows, so get longer pieces.
  std::size_t preferred_piece_bytes() const override {
    return std::size_t{1} << std::max(window_log_, 20U);
  }

  std::size_t max_stored_bytes(std::size_t plain_bytes) const override {
    return ZSTD_compressBound(plain_bytes);
  }

  ByteSink* start_content_checksum() override { return checksum_.start(); }

  std::string header() const override { return header_with(0); }

  std::string sized_header(std::uint64_t plain_bytes) const override {
    std::string bytes = header_with(long_size_flags);
    append_le<std::uint64_t>(bytes, plain_bytes);
    return bytes;
  }

  std::string trailer(const PieceSummary& all_pieces) const override {
    std::string empty_block(ZstdBlockHeader::bytes, '\0');
    ZstdBlockHeader{.is_last = true}.store(empty_block.data());
    return empty_block + checksum_.field(all_pieces);
  }

  std::optional<std::size_t> encode_whole(std::string_view plain, std::span<char> stored) override {
    return compress(plain, stored, /*with_checksum=*/true);
  }

  std::size_t memory_bytes(std::size_t plain_bytes) const override {
    return compressor_bytes(level_, plain_bytes) + ZstdJoiner::memory_bytes;
  }

 private:
  static constexpr unsigned checksum_flag = 0x04;
  static constexpr unsigned long_size_flags = 0xc0;

  std::string header_with(unsigned flags) const {
    if (checksum_.is_started()) flags |= checksum_flag;
    return std::string(frame_magic) + static_cast<char>(flags) +
           static_cast<char>((window_log_ - ZSTD_WINDOWLOG_MIN) << 3);
  }

  std::size_t compress(std::string_view plain, std::span<char> stored, bool with_checksum) {
    if (!compressor_) compressor_ = make_compressor(level_);
    ZSTD_CCtx_reset(compressor_.get(), ZSTD_reset_session_only);  // The last call may have failed.
    set_parameter(compressor_, ZSTD_c_windowLog, static_cast<int>(window_log_));
    set_parameter(compressor_, ZSTD_c_checksumFlag, with_checksum ? 1 : 0);
    return compress_frame(compressor_, plain, stored);
  }

  PieceSummary encode_piece(std::string_view plain, std::span<char> stored) override {
    const std::size_t end = compress(plain, stored, /*with_checksum=*/false);
    const std::optional<std::size_t> size =
        joiner_.unwrap(stored, ZSTD_frameHeaderSize(stored.data(), end), end);
    return {plain.size(), size ? *size : store_raw(plain, stored)};
  }

  static std::size_t store_raw(std::string_view plain, std::span<char> stored) {
    std::size_t size = 0;
    for (std::size_t at = 0; at < plain.size(); at += ZSTD_BLOCKSIZE_MAX) {
      const std::string_view block = plain.substr(at, ZSTD_BLOCKSIZE_MAX);
      ZstdBlockHeader{.size = block.size()}.store(&stored[size]);
      size += ZstdBlockHeader::bytes;
      size += block.copy(&stored[size], block.size());
    }
    return size;
  }

  int level_;
  unsigned window_log_;
  Compressor compressor_;
  ZstdJoiner joiner_;
  ContentChecksum<XXH64_state_t, XXH64_reset, XXH64_update, XXH64_digest> checksum_;
};

void skip_frame(Input& input, const ZSTD_frameHeader& header) {
  if (header.frameType == ZSTD_skippableFrame) {
    return input.skip(ZSTD_SKIPPABLEHEADERSIZE + header.frameContentSize);
  }
  input.skip(header.headerSize);
  for (ZstdBlockHeader block; !block.is_last; input.skip(block.content_bytes())) {
    block = ZstdBlockHeader::load(input.take(ZstdBlockHeader::bytes).data());
  }
  input.skip(header.checksumFlag != 0 ? 4 : 0);
}

std::uint64_t find_largest_window(ByteSource& source) {
  Input input;
  input.reset(source, 0);
  std::uint64_t largest = 0;
  try {
    while (const std::optional<ZSTD_frameHeader> header = peek_frame_header(input)) {
      if (header->windowSize > std::uint64_t{1} << ZSTD_WINDOWLOG_MAX) break;
      largest = std::max(largest, held_window_bytes(*header));
      skip_frame(input, *header);
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::corrupt) throw;
  }
  return largest;
}

// LZ4 has the same skippable frames, but only pzstd is known to start a file with one.
bool has_magic(std::string_view head) {
  return head.starts_with(frame_magic) || head.starts_with("\x50\x2a\x4d\x18");
}

constexpr CodecFactories factories{.block_codec = make<ZstdBlocks>,
                                   .decoder = make<ZstdDecoder>,
                                   .piece_format = make<ZstdFormat>,
                                   .has_magic = has_magic,
                                   .largest_window_bytes = find_largest_window};

}  // namespace

extern constexpr Codec zstd_codec{
    .name = "zstd",
    .id = 6,
    .extensions = {".zst", ".zstd"},
    .hadoop_classes = {"org.apache.hadoop.io.compress.ZStandardCodec"},
    .levels = {.least = -7, .most = 22, .usual = 3, .fast = 1},
    .factories = &factories};

}  // namespace spillway::codecs
