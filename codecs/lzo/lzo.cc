#include <lzo/lzo1x.h>
#include <spillway/lzo.h>

#include "codecs/src/lzo_library.h"

namespace spillway::codecs {
namespace {

const unsigned char* bytes(std::string_view data) {
  return reinterpret_cast<const unsigned char*>(data.data());
}

unsigned char* bytes(std::span<char> data) { return reinterpret_cast<unsigned char*>(data.data()); }

std::size_t work_bytes(int level) {
  return level < LzoLibrary::least_thorough_level ? LZO1X_1_MEM_COMPRESS : LZO1X_999_MEM_COMPRESS;
}

std::optional<std::size_t> compress(std::string_view plain, std::span<char> stored, int level,
                                    void* work) {
  lzo_uint size = stored.size();
  const int status = level < LzoLibrary::least_thorough_level
                         ? lzo1x_1_compress(bytes(plain), plain.size(), bytes(stored), &size, work)
                         : lzo1x_999_compress_level(bytes(plain), plain.size(), bytes(stored),
                                                    &size, work, nullptr, 0, nullptr, level);
  return status == LZO_E_OK ? std::optional(size) : std::nullopt;
}

std::optional<std::size_t> expand(std::string_view stored, std::span<char> room) {
  lzo_uint size = room.size();
  const int status =
      lzo1x_decompress_safe(bytes(stored), stored.size(), bytes(room), &size, nullptr);
  return status == LZO_E_OK ? std::optional(size) : std::nullopt;
}

}  // namespace
}  // namespace spillway::codecs

int spillway_enable_lzo() {
  using namespace spillway::codecs;
  if (lzo_init() != LZO_E_OK) return -1;
  install_lzo({work_bytes, compress, expand});
  return 0;
}
