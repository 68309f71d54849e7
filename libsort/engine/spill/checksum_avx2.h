// XXH3 for processors with AVX2. The packaged library is built for SSE2, at half the speed.
#pragma once

#include <cstddef>
#include <cstdint>

namespace spillway {

// Check the processor first.
std::uint64_t xxh3_avx2(const char* bytes, std::size_t size, std::uint64_t seed);

}  // namespace spillway
