// What the lzo and lzop codecs need from liblzo2. Only spillway::lzo links that library.
#pragma once

#include <spillway/codec.h>

namespace spillway::codecs {

struct LzoLibrary {
  // As in lzop, the levels from here up use the slow LZO1X-999.
  static constexpr int least_thorough_level = 7;

  std::size_t (*work_bytes)(int level);
  // Both return the size of their output, or nothing if they fail.
  std::optional<std::size_t> (*compress)(std::string_view plain, std::span<char> stored, int level,
                                         void* work);
  std::optional<std::size_t> (*expand)(std::string_view stored, std::span<char> room);
};

// Makes both codecs available.
void install_lzo(const LzoLibrary& library);

}  // namespace spillway::codecs
