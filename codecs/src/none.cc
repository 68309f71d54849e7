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

class PlainFormat final : public PieceFormat {
 public:
  PlainFormat(int /*level*/, Framing /*framing*/) {}

  std::size_t preferred_piece_bytes() const override { return 256 << 10; }
  std::size_t max_stored_bytes(std::size_t plain_bytes) const override { return plain_bytes; }
  std::string trailer(const PieceSummary& /*all_pieces*/) const override { return {}; }
  std::size_t memory_bytes(std::size_t /*plain_bytes*/) const override { return 0; }

 private:
  PieceSummary encode_piece(std::string_view plain, std::span<char> stored) override {
    return {plain.size(), plain.copy(stored.data(), plain.size())};
  }
};

constexpr CodecFactories factories{.block_codec = make<PlainBlocks>,
                                   .decoder = make<PlainDecoder>,
                                   .piece_format = make<PlainFormat>};

}  // namespace

extern constexpr Codec none_codec{
    .name = "none", .id = 0, .splittable = true, .factories = &factories};

}  // namespace spillway::codecs
