// A streaming decoder of raw DEFLATE (RFC 1951), by ISA-L. libdeflate needs a whole stream in
// memory, and zlib is half as fast.
#pragma once

#include "input.h"

struct inflate_state;

namespace spillway::codecs {

class Inflater {
 public:
  static constexpr std::size_t memory_bytes = 100 << 10;

  void restart();

  // Decodes into the front of `room`, and returns that part, which may be empty.
  std::string_view inflate(Input& input, std::span<char> room);
  // Once true, the input stands at the first byte after the stream.
  [[nodiscard]] bool finished() const;

 private:
  Buffer<inflate_state> state_;
};

}  // namespace spillway::codecs
