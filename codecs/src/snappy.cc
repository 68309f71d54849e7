// Snappy: raw blocks, Hadoop's framing of them, and Snappy's own framing format.
#include <snappy.h>

#include "factories.h"
#include "failure.h"

namespace spillway::codecs {
namespace {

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

constexpr CodecFactories factories{.block_codec = make<BlockCodec, SnappyBlocks>};

}  // namespace

extern constexpr Codec snappy_codec{.name = "snappy",
                                    .id = 4,
                                    .extensions = {".snappy", ".sz"},
                                    .hadoop_classes = {"org.apache.hadoop.io.compress.SnappyCodec"},
                                    .factories = &factories};

}  // namespace spillway::codecs
