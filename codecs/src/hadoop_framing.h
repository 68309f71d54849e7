// Hadoop's framing of Snappy, LZ4 and LZO blocks. With every length a big-endian 32-bit integer:
//
//   stream = { plain length, { stored length, raw block }... }...
//
// where the chunks go on until they have yielded the plain length. There is no magic or checksum.
#pragma once

#include "piece_format.h"
#include "stream_decoder.h"

namespace spillway::codecs {

class HadoopDecoder : public StreamDecoder {
 public:
  // Decodes a raw block of unknown size. Returns nothing if it is damaged or does not fit.
  using Expand = std::optional<std::size_t> (*)(std::string_view stored, std::span<char> room);

  HadoopDecoder(const DecoderOptions& options, Expand expand)
      : StreamDecoder(options), expand_(expand) {}

  [[nodiscard]] std::size_t memory_bytes() const override { return whole_block_memory_bytes(); }

 protected:
  void restart() override { owed_bytes_ = empty_blocks_ = 0; }
  bool step(std::span<char>& room) override;

  // Decodes a raw block of up to `most_bytes`, which began at `offset`. Returns its plain size.
  std::size_t decode_chunk(std::uint64_t offset, std::size_t stored_bytes, std::size_t most_bytes,
                           std::span<char>& room);

 private:
  Expand expand_;
  std::uint64_t block_offset_ = 0;
  std::size_t block_bytes_ = 0;
  std::size_t owed_bytes_ = 0;    // Of the block's plain length.
  std::size_t empty_blocks_ = 0;  // In a row.
  std::size_t chunk_guess_bytes_ = least_window_bytes;
};

// Writes blocks of one chunk each.
class HadoopFormat final : public BlockedFormat {
 public:
  // `chunk_bytes` is the most that is sure to fit Hadoop's default buffer once compressed.
  HadoopFormat(std::unique_ptr<BlockCodec> blocks, std::size_t chunk_bytes)
      : BlockedFormat(std::move(blocks), chunk_bytes, lengths_bytes) {}

  [[nodiscard]] std::string trailer(const PieceSummary& all_pieces) const override;

 private:
  static constexpr std::size_t lengths_bytes = 8;

  std::size_t encode_block(std::string_view plain, std::span<char> stored) override;
};

}  // namespace spillway::codecs
