// The CRCs that no linked library offers.
#pragma once

#include <cstdint>
#include <string_view>

namespace spillway::codecs {

// Castagnoli's, as in Snappy's framing format.
std::uint32_t crc32c(std::string_view bytes);

// gzip's polynomial, but high bit first. Extends `crc`, which starts as 0.
std::uint32_t bzip2_crc(std::uint32_t crc, std::string_view bytes);

}  // namespace spillway::codecs
