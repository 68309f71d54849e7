// Raw LZO1X blocks, for the two codecs that frame them. Only for builds with SPILLWAY_LZO.
#pragma once

#include <lzo/lzo1x.h>
#include <spillway/codec.h>

#include "owners.h"

namespace spillway::codecs {

class LzoBlocks final : public BlockCodec {
 public:
  // The most that Hadoop 3.4 reads with its default buffer of 64 KiB.
  static constexpr std::size_t hadoop_block_bytes = 61373;
  // As in lzop, the levels from here up use the slow LZO1X-999.
  static constexpr int least_thorough_level = 7;

  explicit LzoBlocks(int level) : level_(level) {
    if (lzo_init() != LZO_E_OK) {
      throw Error(ErrorCode::invalid_argument, "liblzo2 does not match its headers");
    }
  }

  [[nodiscard]] std::size_t max_stored_bytes(std::size_t plain_bytes) const override {
    return plain_bytes + plain_bytes / 16 + 67;
  }

  std::size_t compress(std::string_view plain, std::span<char> stored) override {
    void* const work = work_.first(work_bytes()).data();
    lzo_uint stored_bytes = stored.size();
    const int status =
        level_ < least_thorough_level
            ? lzo1x_1_compress(bytes(plain.data()), plain.size(), bytes(stored.data()),
                               &stored_bytes, work)
            : lzo1x_999_compress_level(bytes(plain.data()), plain.size(), bytes(stored.data()),
                                       &stored_bytes, work, nullptr, 0, nullptr, level_);
    if (status != LZO_E_OK) fail_to_compress("lzo");
    return stored_bytes;
  }

  void decompress(std::string_view stored, std::span<char> plain) override {
    if (expand(stored, plain) != plain.size()) fail_block("lzo");
  }

  [[nodiscard]] std::size_t memory_bytes(std::size_t /*plain_bytes*/) const override {
    return work_bytes() + 4096;
  }

  static std::optional<std::size_t> expand(std::string_view stored, std::span<char> room) {
    lzo_uint plain_bytes = room.size();
    if (lzo1x_decompress_safe(bytes(stored.data()), stored.size(), bytes(room.data()), &plain_bytes,
                              nullptr) != LZO_E_OK) {
      return std::nullopt;
    }
    return plain_bytes;
  }

 private:
  static const unsigned char* bytes(const char* data) {
    return reinterpret_cast<const unsigned char*>(data);
  }
  static unsigned char* bytes(char* data) { return reinterpret_cast<unsigned char*>(data); }

  [[nodiscard]] std::size_t work_bytes() const {
    return level_ < least_thorough_level ? LZO1X_1_MEM_COMPRESS : LZO1X_999_MEM_COMPRESS;
  }

  int level_;
  Buffer<> work_;
};

}  // namespace spillway::codecs
