// Makes libbz2's streams into blocks that can be joined, byte by byte, into one stream.
#pragma once

#include <spillway/codec_stream.h>

namespace spillway::codecs {

inline constexpr std::uint64_t bzip2_end_magic = 0x177245385090;

// How many of the first bytes of `plain` libbz2 is sure to put in one block at `level`.
std::size_t bzip2_block_prefix(std::string_view plain, int level);

// Replaces a stream of one block by that block, padded to whole bytes. The result lacks only its
// `plain_bytes`.
PieceSummary unwrap_bzip2_block(std::span<char> stream);

}  // namespace spillway::codecs
