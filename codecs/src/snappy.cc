// Snappy: raw blocks, Hadoop's framing of them, and Snappy's own framing format.
#include <isa-l/crc.h>
#include <snappy.h>

#include "factories.h"
#include "hadoop_framing.h"

namespace spillway::codecs {
namespace {

using namespace std::string_view_literals;

class SnappyBlocks final : public BlockCodec {
 public:
  explicit SnappyBlocks(int /*level*/) {}

  std::size_t max_stored_bytes(std::size_t plain_bytes) const override {
    return snappy::MaxCompressedLength(plain_bytes);
  }

  std::size_t compress(std::string_view plain, std::span<char> stored) override {
    std::size_t stored_bytes = 0;
    snappy::RawCompress(plain.data(), checked_block_bytes(plain.size()), stored.data(),
                        &stored_bytes);
    return stored_bytes;
  }

  void decompress(std::string_view stored, std::span<char> plain) override {
    if (expand(stored, plain) != plain.size()) fail_block("snappy");
  }

  // The library allocates a hash table and two 64 KiB fragments for the length of each call.
  std::size_t memory_bytes(std::size_t /*plain_bytes*/) const override { return 192 << 10; }

  static std::optional<std::size_t> expand(std::string_view stored, std::span<char> room) {
    std::size_t plain_bytes = 0;
    if (!snappy::GetUncompressedLength(stored.data(), stored.size(), &plain_bytes) ||
        plain_bytes > room.size() ||
        !snappy::RawUncompress(stored.data(), stored.size(), room.data())) {
      return std::nullopt;
    }
    return plain_bytes;
  }
};

// The framing format is a row of chunks: a type byte, a 24-bit length, and for data a checksum.
constexpr std::string_view identifier_chunk = "\xff\x06\0\0sNaPpY"sv;
constexpr unsigned compressed_type = 0x00;
constexpr unsigned uncompressed_type = 0x01;
constexpr unsigned least_skippable_type = 0x80;
constexpr unsigned identifier_type = 0xff;
constexpr std::size_t most_chunk_bytes = 64 << 10;

std::uint32_t masked_crc(std::string_view plain) {
  // It only reads the bytes, though they are not const.
  auto* const bytes = reinterpret_cast<unsigned char*>(const_cast<char*>(plain.data()));
  return std::rotr(~crc32_iscsi(bytes, static_cast<int>(plain.size()), ~0U), 15) + 0xa282ead8;
}

bool has_magic(std::string_view head) { return head.starts_with(identifier_chunk); }

class SnappyDecoder final : public HadoopDecoder {
 public:
  explicit SnappyDecoder(const DecoderOptions& options)
      : HadoopDecoder(options, SnappyBlocks::expand) {}

 private:
  void restart() override {
    HadoopDecoder::restart();
    framing_.reset();
  }

  bool step(std::span<char>& room) override {
    // As the start of a length of Hadoop's, the identifier's first byte would make it negative.
    if (!framing_) framing_ = input.peek().starts_with('\xff') ? Framing::native : Framing::hadoop;
    if (framing_ == Framing::hadoop) return HadoopDecoder::step(room);
    if (input.at_end()) return false;

    const std::uint64_t offset = input.offset();
    const auto header = input.take_le<std::uint32_t>();
    const unsigned type = header & 0xff;
    const std::size_t size = header >> 8;
    bool sound = true;
    if (type == identifier_type) {
      sound = size == 6 && input.take(size) == identifier_chunk.substr(4);
    } else if (type >= least_skippable_type) {
      input.skip(size);
    } else {
      sound = type <= uncompressed_type && size >= 4 &&
              size <= most_stored_bytes(most_chunk_bytes) && read_data(offset, type, size, room);
    }
    if (!sound) fail_at(input.name(), offset, "a Snappy chunk is damaged");
    return true;
  }

  bool read_data(std::uint64_t offset, unsigned type, std::size_t size, std::span<char>& room) {
    const auto crc = input.take_le<std::uint32_t>();
    std::string_view data = input.take(size - 4);
    if (type == compressed_type) {
      const std::span<char> space = space_for(most_chunk_bytes, room);
      const auto plain_bytes = SnappyBlocks::expand(data, space);
      if (!plain_bytes) return false;
      data = {space.data(), *plain_bytes};
    }
    if (masked_crc(data) != crc) return false;
    deliver(data, room);
    end_block(offset, data.size());
    return true;
  }

  std::optional<Framing> framing_;
};

class NativeFormat final : public BlockedFormat {
 public:
  explicit NativeFormat(std::unique_ptr<BlockCodec> blocks)
      : BlockedFormat(std::move(blocks), most_chunk_bytes, chunk_header_bytes) {}

  std::string header() const override { return std::string(identifier_chunk); }
  std::string trailer(const PieceSummary& /*all_pieces*/) const override { return {}; }

 private:
  static constexpr std::size_t chunk_header_bytes = 8;

  std::size_t encode_block(std::string_view plain, std::span<char> stored) override {
    const std::span<char> data = stored.subspan(chunk_header_bytes);
    std::size_t size = blocks().compress(plain, data);
    const unsigned type = size < plain.size() ? compressed_type : uncompressed_type;
    if (type == uncompressed_type) size = plain.copy(data.data(), plain.size());
    store_le<std::uint32_t>(&stored[0], (size + 4) << 8 | type);
    store_le<std::uint32_t>(&stored[4], masked_crc(plain));
    return chunk_header_bytes + size;
  }
};

std::unique_ptr<PieceFormat> make_format(int level, Framing framing) {
  auto blocks = std::make_unique<SnappyBlocks>(level);
  if (framing == Framing::native) return std::make_unique<NativeFormat>(std::move(blocks));
  return std::make_unique<HadoopFormat>(std::move(blocks), 218'422);
}

constexpr CodecFactories factories{.block_codec = make<SnappyBlocks>,
                                   .decoder = make<SnappyDecoder>,
                                   .piece_format = make_format,
                                   .has_magic = has_magic};

}  // namespace

extern constexpr Codec snappy_codec{.name = "snappy",
                                    .id = 4,
                                    .extensions = {".snappy", ".sz"},
                                    .hadoop_classes = {"org.apache.hadoop.io.compress.SnappyCodec"},
                                    .factories = &factories};

}  // namespace spillway::codecs
