// Compression of whole blocks whose plain size the caller stores, as spill files do.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace spillway {

// Keeps its working memory between calls. Use it from one thread at a time.
class BlockCodec {
 public:
  virtual ~BlockCodec() = default;

  // The most that compress() can write for `plain_bytes` of input.
  [[nodiscard]] virtual std::size_t max_stored_bytes(std::size_t plain_bytes) const = 0;

  // Returns the number of bytes written to `stored`, which holds at least max_stored_bytes().
  virtual std::size_t compress(std::string_view plain, std::span<char> stored) = 0;

  // Fills `plain` exactly. Throws Error (corrupt) if `stored` decodes to anything else.
  virtual void decompress(std::string_view stored, std::span<char> plain) = 0;

  // An upper bound on the working memory held for blocks of up to `plain_bytes`.
  [[nodiscard]] virtual std::size_t memory_bytes(std::size_t plain_bytes) const = 0;
};

}  // namespace spillway
