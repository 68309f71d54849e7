// Hadoop's DefaultCodec: DEFLATE in zlib's wrapper (RFC 1950).
#include "deflate_blocks.h"
#include "factories.h"
#include "inflater.h"
#include "piece_format.h"
#include "stream_decoder.h"

namespace spillway::codecs {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view usual_header = "\x78\x9c";

std::uint32_t adler32(std::uint32_t adler, std::string_view bytes) {
  return libdeflate_adler32(adler, bytes.data(), bytes.size());
}

class ZlibDecoder final : public StreamDecoder {
 public:
  using StreamDecoder::StreamDecoder;

  std::size_t memory_bytes() const override {
    return Inflater::memory_bytes + 2 * Input::overhead_bytes;
  }

 private:
  void restart() override { has_begun_ = in_stream_ = false; }

  bool step(std::span<char>& room) override {
    if (!in_stream_) {
      if (has_begun_ && input.at_end()) return false;
      begin_stream();
    }
    const std::string_view plain = inflater_.inflate(input);
    adler_ = adler32(adler_, plain);
    stream_.plain_bytes += plain.size();
    if (inflater_.finished()) end_stream();
    deliver(plain, room);
    return true;
  }

  void begin_stream() {
    stream_ = {.offset = input.offset()};
    const unsigned header = input.take_be<std::uint16_t>();
    if ((header & 0x8f00) != 0x0800 || header % 31 != 0) {
      fail_at(input.name(), stream_.offset, "this is not zlib data");
    }
    if (header & 0x20) input.fail("the zlib stream needs a preset dictionary");
    inflater_.restart();
    adler_ = 1;
    has_begun_ = in_stream_ = true;
  }

  void end_stream() {
    input.align_to_byte();
    if (input.take_be<std::uint32_t>() != adler_) input.fail("the zlib stream fails its checksum");
    end_block(stream_.offset, stream_.plain_bytes);
    in_stream_ = false;
  }

  Inflater inflater_;
  StoredBlock stream_;
  std::uint32_t adler_ = 1;
  bool has_begun_ = false;
  bool in_stream_ = false;
};

// Most readers of zlib stop after one stream, so the pieces must join into one.
class ZlibFormat final : public PieceFormat {
 public:
  ZlibFormat(int level, Framing /*framing*/) : blocks_(level) {}

  std::size_t preferred_piece_bytes() const override { return 1 << 20; }

  // The blocks' bound leaves 18 bytes for a wrapper, and this format adds at most 6.
  std::size_t max_stored_bytes(std::size_t plain_bytes) const override {
    return blocks_.max_stored_bytes(plain_bytes);
  }

  std::string header() const override { return std::string(usual_header); }

  std::string trailer(const PieceSummary& all_pieces) const override {
    std::string bytes("\x03\x00"sv);  // An empty last block.
    append_be<std::uint32_t>(bytes, all_pieces.checksum);
    return bytes;
  }

  std::optional<std::size_t> encode_whole(std::string_view plain, std::span<char> stored) override {
    std::size_t size = usual_header.copy(stored.data(), usual_header.size());
    size += blocks_.compress(plain, stored.subspan(size));
    store_be<std::uint32_t>(&stored[size], checksum(plain));
    return size + 4;
  }

  std::size_t memory_bytes(std::size_t plain_bytes) const override {
    return blocks_.memory_bytes(plain_bytes) + Inflater::memory_bytes + 2 * Input::overhead_bytes;
  }

 private:
  // libdeflate always marks its last block as the stream's last, and only decoding finds that
  // mark. Decoding is so much faster than encoding that this still beats zlib.
  std::size_t encode_piece(std::string_view plain, std::span<char> stored) override {
    ViewSource source({stored.data(), blocks_.compress(plain, stored)}, "libdeflate's output");
    input_.reset(source, 0);
    inflater_.restart();
    while (!inflater_.finished()) inflater_.inflate(input_);
    clear_bit(stored, inflater_.block_bit());

    // An empty stored block, which is three zero bits and a length, reaches a byte boundary.
    std::uint64_t end_bit = input_.bit_offset();
    for (const std::uint64_t header_end = end_bit + 3; end_bit < header_end || end_bit % 8 != 0;) {
      clear_bit(stored, end_bit++);
    }
    store_le<std::uint32_t>(&stored[end_bit / 8], 0xffff0000);
    return end_bit / 8 + 4;
  }

  std::uint32_t checksum(std::string_view plain) const override { return adler32(1, plain); }

  static void clear_bit(std::span<char> bytes, std::uint64_t bit) {
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] & ~(1 << bit % 8));
  }

  DeflateBlocks blocks_;
  Input input_;
  Inflater inflater_;
};

// Only the headers that zlib writes by default: the general rule would match much plain text.
bool has_magic(std::string_view head) {
  return head.size() >= 2 && head[0] == '\x78' &&
         "\x01\x5e\x9c\xda"sv.find(head[1]) != std::string_view::npos;
}

constexpr CodecFactories factories{.block_codec = make<DeflateBlocks>,
                                   .decoder = make<ZlibDecoder>,
                                   .piece_format = make<ZlibFormat>,
                                   .has_magic = has_magic};

}  // namespace

extern constexpr Codec deflate_codec{
    .name = "deflate",
    .id = 1,
    .extensions = {".deflate", ".zz"},
    .hadoop_classes = {"org.apache.hadoop.io.compress.DefaultCodec",
                       "org.apache.hadoop.io.compress.DeflateCodec"},
    .levels = deflate_levels,
    .factories = &factories};

}  // namespace spillway::codecs
