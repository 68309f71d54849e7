// The codec that changes nothing, so that callers need no special case for plain files.
#include <algorithm>

#include "factories.h"
#include "failure.h"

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

constexpr CodecFactories factories{.block_codec = make<BlockCodec, PlainBlocks>};

}  // namespace

extern constexpr Codec none_codec{.name = "none", .id = 0, .factories = &factories};

}  // namespace spillway::codecs
