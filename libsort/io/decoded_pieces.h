// Compressed files as sources of pieces.
#pragma once

#include <spillway/codec_split.h>

#include "libsort/base/team.h"
#include "libsort/io/piece_source.h"

namespace spillway {

struct DecodeOptions {
  DecoderOptions decoder;
  // With a team, a splittable file is decoded ahead by as many members as this memory serves.
  Team* team = nullptr;
  std::size_t memory_bytes = 0;
};

// The memory that one member needs to decode ahead, besides its decoder's.
constexpr std::size_t kDecodeAheadBytes = std::size_t{4} << 20;

// Opens the file at `path`, which is "-" for standard input, and decodes it with `codec`.
std::unique_ptr<PieceSource> open_decoded(IoQueue& queue, const std::string& path,
                                          const Codec& codec, const PieceLayout& layout,
                                          const DecodeOptions& options);

}  // namespace spillway
