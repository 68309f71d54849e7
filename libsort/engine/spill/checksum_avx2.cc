// Compiled with -mavx2, so it must instantiate nothing that other files could link to.

#include "libsort/engine/spill/checksum_avx2.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace spillway {

std::uint64_t xxh3_avx2(const char* bytes, std::size_t size, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes, size, seed);
}

}  // namespace spillway
