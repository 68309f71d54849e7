// Whole buffers through libdeflate, for the three codecs that wrap DEFLATE.
#pragma once

#include <libdeflate.h>
#include <spillway/codec.h>

#include "owners.h"

namespace spillway::codecs {

// 1 to 9 are about as strong as zlib's; 10 to 12 are stronger and far slower.
inline constexpr CodecLevels deflate_levels{.least = 1, .most = 12, .usual = 6, .fast = 1};

// `compress_as` and `decompress_as` choose the wrapper.
template <auto compress_as, auto decompress_as>
class LibdeflateBlocks final : public BlockCodec {
 public:
  explicit LibdeflateBlocks(int level) : level_(level) {}

  // gzip's is the largest wrapper. A null compressor asks for a bound that holds at every level.
  [[nodiscard]] std::size_t max_stored_bytes(std::size_t plain_bytes) const override {
    return libdeflate_gzip_compress_bound(nullptr, plain_bytes);
  }

  std::size_t compress(std::string_view plain, std::span<char> stored) override {
    if (!compressor_) compressor_.reset(allocated(libdeflate_alloc_compressor(level_)));
    const std::size_t stored_bytes =
        compress_as(compressor_.get(), plain.data(), plain.size(), stored.data(), stored.size());
    if (stored_bytes == 0) fail_to_compress("DEFLATE");
    return stored_bytes;
  }

  // Returns false unless all of `stored` decodes to all of `plain`.
  bool try_decompress(std::string_view stored, std::span<char> plain) {
    if (!decompressor_) decompressor_.reset(allocated(libdeflate_alloc_decompressor()));
    std::size_t used_bytes = 0;
    return decompress_as(decompressor_.get(), stored.data(), stored.size(), plain.data(),
                         plain.size(), &used_bytes, nullptr) == LIBDEFLATE_SUCCESS &&
           used_bytes == stored.size();
  }

  void decompress(std::string_view stored, std::span<char> plain) override {
    if (!try_decompress(stored, plain)) fail_block("DEFLATE");
  }

  // The library does not say; the tests hold these figures against the allocator's.
  [[nodiscard]] std::size_t memory_bytes(std::size_t /*plain_bytes*/) const override {
    return level_ == 1 ? 256 << 10 : level_ < 10 ? 768 << 10 : 9 << 20;
  }

 private:
  int level_;
  Owned<libdeflate_compressor, libdeflate_free_compressor> compressor_;
  Owned<libdeflate_decompressor, libdeflate_free_decompressor> decompressor_;
};

using DeflateBlocks =
    LibdeflateBlocks<libdeflate_deflate_compress, libdeflate_deflate_decompress_ex>;
using GzipMembers = LibdeflateBlocks<libdeflate_gzip_compress, libdeflate_gzip_decompress_ex>;

}  // namespace spillway::codecs
