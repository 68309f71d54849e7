// Zstandard. Hadoop's streams are the standard frames.
#define ZSTD_STATIC_LINKING_ONLY  // For the memory estimates.
#include <zstd.h>
#include <zstd_errors.h>

#include "factories.h"
#include "failure.h"

namespace spillway::codecs {
namespace {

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

constexpr CodecFactories factories{.block_codec = make<BlockCodec, ZstdBlocks>};

}  // namespace

extern constexpr Codec zstd_codec{
    .name = "zstd",
    .id = 6,
    .extensions = {".zst"},
    .hadoop_classes = {"org.apache.hadoop.io.compress.ZStandardCodec"},
    .levels = {.least = -7, .most = 22, .usual = 3, .fast = 1},
    .factories = &factories};

}  // namespace spillway::codecs
