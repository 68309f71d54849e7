// LZ4: raw blocks, Hadoop's framing of them, and the frames of the `lz4` tool.
#include <lz4.h>
#include <lz4hc.h>

#include <algorithm>
#include <climits>

#include "factories.h"
#include "failure.h"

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

constexpr CodecFactories factories{.block_codec = make<BlockCodec, Lz4Blocks>};

}  // namespace

extern constexpr Codec lz4_codec{.name = "lz4",
                                 .id = 5,
                                 .extensions = {".lz4"},
                                 .hadoop_classes = {"org.apache.hadoop.io.compress.Lz4Codec"},
                                 .levels = {.least = 1, .most = 12, .usual = 1, .fast = 1},
                                 .factories = &factories};

}  // namespace spillway::codecs
