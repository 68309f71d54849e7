// The codec that changes nothing, so that callers need no special case for plain files.
#include "factories.h"
#include "piece_format.h"
#include "stream_decoder.h"

namespace spillway::codecs {
namespace {

class PlainBlocks final : public BlockCodec {
 public:
  explicit PlainBlocks(int /*level*/) {}

  std::size_t max_stored_bytes(std::size_t plain_bytes) const override { return plain_bytes; }

  std::size_t compress(std::string_view plain, std::span<char> stored) override {
    return plain.copy(stored.data(), plain.size());
  }

  void decompress(std::string_view stored, std::span<char> plain) override {
    if (stored.size() != plain.size()) fail_block("uncompressed");
    stored.copy(plain.data(), plain.size());
  }

  std::size_t memory_bytes(std::size_t /*plain_bytes*/) const override { return 0; }
};

class PlainDecoder final : public StreamDecoder {
 public:
  using StreamDecoder::StreamDecoder;

  std::size_t memory_bytes() const override { return 4096; }

 private:
  void restart() override {}

  bool step(std::span<char>& room) override {
    const std::size_t count = input.read_unbuffered(room);
    room = room.subspan(count);
    return count > 0;
  }
};

std::unique_ptr<PieceFormat> make_format(int level, Framing /*framing*/) {
  return std::make_unique<ConcatenatedFormat>(std::make_unique<PlainBlocks>(level), 256 << 10, "");
}

constexpr CodecFactories factories{
    .block_codec = make<PlainBlocks>, .decoder = make<PlainDecoder>, .piece_format = make_format};

}  // namespace

extern constexpr Codec none_codec{
    .name = "none", .id = 0, .splittable = true, .factories = &factories};

}  // namespace spillway::codecs
