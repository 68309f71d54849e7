// Compressed files as plain bytes, decoded on several threads where the format allows it.
#pragma once

#include <spillway/codec_split.h>

#include "libsort/base/team.h"
#include "libsort/io/codec_files.h"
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

// The blocks of a splittable file that begin in a range of its bytes, and some bytes after them.
struct DecodedStretch {
  std::uint64_t begin = 0;
  std::uint64_t end = UINT64_MAX;
  std::uint64_t skipped_bytes = 0;  // At the start.
  std::uint64_t further_bytes = 0;  // Of the blocks that follow.
};
// The same for those. It needs a team. By the end, `summary` is that of the range.
std::unique_ptr<ByteSource> open_decoded(const std::string& path, const Codec& codec,
                                         const DecodeOptions& options,
                                         const DecodedStretch& stretch, RangeSummary& summary);

// A file whose ranges can be decoded by themselves, if the codec allows it.
struct SplitFile {
  SplitFile(File opened, const std::string& path, const Codec& its_codec);

  // It borrows this.
  [[nodiscard]] std::unique_ptr<RangeDecoder> make_decoder(const DecoderOptions& options) const {
    return make_range_decoder(codec, file, {options, lzop_index.get()});
  }

  const Codec& codec;
  FileRandomSource file;
  std::unique_ptr<FileRandomSource> lzop_index;
};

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
