// Raw LZO1X blocks, for the two codecs that frame them.
#pragma once

#include "lzo_library.h"
#include "owners.h"

namespace spillway::codecs {

class LzoBlocks final : public BlockCodec {
 public:
  // The most that Hadoop 3.4 reads with its default buffer of 64 KiB.
  static constexpr std::size_t hadoop_block_bytes = 61373;
  // Set before either codec becomes available.
  static inline LzoLibrary library{};

  explicit LzoBlocks(int level) : level_(level) {}

  [[nodiscard]] std::size_t max_stored_bytes(std::size_t plain_bytes) const override {
    return plain_bytes + plain_bytes / 16 + 67;
  }

  std::size_t compress(std::string_view plain, std::span<char> stored) override {
    void* const work = work_.first(library.work_bytes(level_)).data();
    const std::optional<std::size_t> stored_bytes = library.compress(plain, stored, level_, work);
    if (!stored_bytes) fail_to_compress("lzo");
    return *stored_bytes;
  }

  void decompress(std::string_view stored, std::span<char> plain) override {
    if (expand(stored, plain) != plain.size()) fail_block("lzo");
  }

  [[nodiscard]] std::size_t memory_bytes(std::size_t /*plain_bytes*/) const override {
    return library.work_bytes(level_) + 4096;
  }

  static std::optional<std::size_t> expand(std::string_view stored, std::span<char> room) {
    return library.expand(stored, room);
  }

 private:
  int level_;
  Buffer<> work_;
};

// Gives lzop's codec its factories.
void enable_lzop();

}  // namespace spillway::codecs
