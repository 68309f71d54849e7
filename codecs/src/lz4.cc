// LZ4: raw blocks, Hadoop's framing of them, and the frames of the `lz4` tool.
#include <lz4.h>
#include <lz4frame.h>
#include <lz4hc.h>

#include <algorithm>
#include <climits>

#include "content_checksum.h"
#include "factories.h"
#include "hadoop_framing.h"

namespace spillway::codecs {
namespace {

class Lz4Blocks final : public BlockCodec {
 public:
  explicit Lz4Blocks(int level) : level_(level) {}

  std::size_t max_stored_bytes(std::size_t plain_bytes) const override {
    return plain_bytes + plain_bytes / 255 + 16;
  }

  std::size_t compress(std::string_view plain, std::span<char> stored) override {
    const int plain_bytes = checked_block_bytes(plain.size());
    const int room = clamped(stored.size());
    int stored_bytes = 0;
    if (level_ < LZ4HC_CLEVEL_MIN) {
      stored_bytes = LZ4_compress_default(plain.data(), stored.data(), plain_bytes, room);
    } else {
      if (!search_state_) search_state_.reset(allocated(LZ4_createStreamHC()));
      LZ4_resetStreamHC_fast(search_state_.get(), level_);
      stored_bytes = LZ4_compress_HC_continue(
          search_state_.get(), plain.empty() ? "" : plain.data(), stored.data(), plain_bytes, room);
    }
    if (stored_bytes <= 0) fail_to_compress("lz4");
    return stored_bytes;
  }

  void decompress(std::string_view stored, std::span<char> plain) override {
    if (expand(stored, plain) != plain.size()) fail_block("lz4");
  }

  std::size_t memory_bytes(std::size_t /*plain_bytes*/) const override {
    return level_ < LZ4HC_CLEVEL_MIN ? LZ4_sizeofState() : LZ4_sizeofStateHC() + (80 << 10);
  }

  static std::optional<std::size_t> expand(std::string_view stored, std::span<char> room) {
    const int plain_bytes = LZ4_decompress_safe(stored.data(), room.data(), clamped(stored.size()),
                                                clamped(room.size()));
    if (plain_bytes < 0) return std::nullopt;
    return plain_bytes;
  }

 private:
  static int clamped(std::size_t bytes) {
    return static_cast<int>(std::min<std::size_t>(bytes, INT_MAX));
  }

  int level_;
  Owned<LZ4_streamHC_t, LZ4_freeStreamHC> search_state_;
};

constexpr std::uint32_t frame_magic = 0x184d2204;
constexpr std::uint32_t legacy_magic = 0x184c2102;
constexpr std::size_t legacy_block_bytes = 8 << 20;

bool is_skippable(std::uint32_t magic) { return magic >> 4 == 0x184d2a5; }

bool is_magic(std::uint32_t magic) {
  return magic == frame_magic || magic == legacy_magic || is_skippable(magic);
}

// 0 if `head` is too short to hold one.
std::uint32_t magic_of(std::string_view head) {
  return head.size() < 4 ? 0 : load_le<std::uint32_t>(head.data());
}

bool has_magic(std::string_view head) {
  return magic_of(head) == frame_magic || magic_of(head) == legacy_magic;
}

class Lz4Decoder final : public HadoopDecoder {
 public:
  explicit Lz4Decoder(const DecoderOptions& options) : HadoopDecoder(options, Lz4Blocks::expand) {}

  // The library keeps its own stored and plain block, of up to 4 MiB, and 128 KiB of history.
  std::size_t memory_bytes() const override {
    return whole_block_memory_bytes() + 2 * std::min<std::size_t>(max_window_bytes(), 4 << 20) +
           (132 << 10);
  }

 private:
  enum class State { start, hadoop, between_frames, frame, legacy_frame };

  void restart() override {
    HadoopDecoder::restart();
    // Resetting in mid-frame leaves the frame's length behind in lz4 1.9.4.
    if (state_ == State::frame) context_.reset();
    state_ = State::start;
  }

  bool step(std::span<char>& room) override {
    if (state_ == State::start) {
      state_ = is_magic(magic_of(input.peek(4))) ? State::between_frames : State::hadoop;
    }
    if (state_ == State::hadoop) return HadoopDecoder::step(room);
    if (state_ == State::frame) {
      continue_frame(room);
    } else if (input.at_end()) {
      return false;
    } else if (state_ == State::legacy_frame && !is_magic(magic_of(input.peek(4)))) {
      const std::uint64_t offset = input.offset();
      const std::size_t stored_bytes = input.take_le<std::uint32_t>();
      end_block(offset, decode_chunk(offset, stored_bytes, legacy_block_bytes, room));
    } else {
      begin_frame();
    }
    return true;
  }

  void begin_frame() {
    const std::string_view head = input.peek(7);
    if (head.size() < 4 && input.may_start_with("\x04\x22\x4d")) input.fail_truncated();
    const std::uint32_t magic = magic_of(head);
    // Without a magic at its start, the data would have been taken for Hadoop's framing.
    if (!is_magic(magic)) input.fail_no_stream("LZ4", /*follows_one=*/true);
    if (magic != frame_magic) {
      input.skip(4);
      if (is_skippable(magic)) input.skip(input.take_le<std::uint32_t>());
      state_ = magic == legacy_magic ? State::legacy_frame : State::between_frames;
      return;
    }
    if (head.size() < 7) input.fail_truncated();
    require_window(std::size_t{256} << 2 * (head[5] >> 4 & 7));
    if (!context_) {
      LZ4F_dctx* context = nullptr;
      LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
      context_.reset(allocated(context));
    }
    frame_ = {.offset = input.offset()};
    wanted_bytes_ = 1;
    state_ = State::frame;
  }

  void continue_frame(std::span<char>& room) {
    // Given a whole block at once, the library decodes it without first copying it.
    const std::string_view stored = input.peek(std::min(wanted_bytes_, least_window_bytes));
    std::size_t stored_bytes = stored.size();
    std::size_t plain_bytes = room.size();
    wanted_bytes_ = LZ4F_decompress(context_.get(), room.data(), &plain_bytes, stored.data(),
                                    &stored_bytes, nullptr);
    if (LZ4F_isError(wanted_bytes_)) {
      input.fail("an LZ4 frame is damaged (" + std::string(LZ4F_getErrorName(wanted_bytes_)) + ")");
    }
    input.skip(stored_bytes);
    room = room.subspan(plain_bytes);
    frame_.plain_bytes += plain_bytes;
    if (wanted_bytes_ == 0) {
      end_block(frame_.offset, frame_.plain_bytes);
      state_ = State::between_frames;
    } else if (stored.empty() && plain_bytes == 0) {
      input.fail_truncated();
    }
  }

  State state_ = State::start;
  Owned<LZ4F_dctx, LZ4F_freeDecompressionContext> context_;
  StoredBlock frame_;
  std::size_t wanted_bytes_ = 0;
};

// One frame of independent blocks.
class Lz4FrameFormat final : public BlockedFormat {
 public:
  explicit Lz4FrameFormat(int level)
      : BlockedFormat(std::make_unique<Lz4Blocks>(level), 256 << 10, size_field_bytes) {}

  ByteSink* start_content_checksum() override { return checksum_.start(); }

  std::string header() const override {
    // Version 1 with independent blocks, and perhaps a checksum; then blocks of up to 256 KiB.
    const std::string descriptor{checksum_.is_started() ? '\x64' : '\x60', '\x50'};
    std::string bytes;
    append_le<std::uint32_t>(bytes, frame_magic);
    return bytes + descriptor +
           static_cast<char>(XXH32(descriptor.data(), descriptor.size(), 0) >> 8);
  }

  std::string trailer(const PieceSummary& all_pieces) const override {
    return std::string(size_field_bytes, '\0') + checksum_.field(all_pieces);
  }

 private:
  static constexpr std::size_t size_field_bytes = 4;
  static constexpr std::uint32_t uncompressed_flag = 0x80000000;

  std::size_t encode_block(std::string_view plain, std::span<char> stored) override {
    const std::span<char> data = stored.subspan(size_field_bytes);
    std::size_t size = blocks().compress(plain, data);
    const bool shrank = size < plain.size();
    if (!shrank) size = plain.copy(data.data(), plain.size());
    store_le<std::uint32_t>(stored.data(), shrank ? size : size | uncompressed_flag);
    return size_field_bytes + size;
  }

  ContentChecksum<XXH32_state_t, XXH32_reset, XXH32_update, XXH32_digest> checksum_;
};

std::unique_ptr<PieceFormat> make_format(int level, Framing framing) {
  if (framing == Framing::native) return std::make_unique<Lz4FrameFormat>(level);
  return std::make_unique<HadoopFormat>(std::make_unique<Lz4Blocks>(level), 261'100);
}

constexpr CodecFactories factories{.block_codec = make<Lz4Blocks>,
                                   .decoder = make<Lz4Decoder>,
                                   .piece_format = make_format,
                                   .has_magic = has_magic};

}  // namespace

extern constexpr Codec lz4_codec{.name = "lz4",
                                 .id = 5,
                                 .extensions = {".lz4"},
                                 .hadoop_classes = {"org.apache.hadoop.io.compress.Lz4Codec"},
                                 .levels = {.least = 1, .most = 12, .usual = 1, .fast = 1},
                                 .factories = &factories};

}  // namespace spillway::codecs
