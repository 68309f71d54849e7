// Compressed files as plain bytes, decoded on several threads where the format allows it.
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

// Opens the file at `path`, which is "-" for standard input, and decodes it with `codec`. A read
// falls short only at the end.
std::unique_ptr<ByteSource> open_decoded(IoQueue& queue, const std::string& path,
                                         const Codec& codec, const DecodeOptions& options);

// Cuts such a source into pieces.
class DecodedPieces final : public PieceSource {
 public:
  DecodedPieces(std::shared_ptr<ByteSource> source, const PieceLayout& layout)
      : source_(std::move(source)), layout_(layout) {}

  std::size_t next(Pages& buffer, std::size_t wanted_bytes) override;
  void skip(std::uint64_t bytes) override;
  [[nodiscard]] bool at_end() const override { return at_end_; }

 private:
  std::shared_ptr<ByteSource> source_;
  PieceLayout layout_;
  bool at_end_ = false;
};

}  // namespace spillway
