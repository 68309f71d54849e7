// Pieces that join into one DEFLATE stream, for gzip and zlib to wrap.
#pragma once

#include "deflate_blocks.h"
#include "piece_format.h"

namespace spillway::codecs {

class DeflateFormat : public PieceFormat {
 public:
  [[nodiscard]] std::size_t preferred_piece_bytes() const final { return 1 << 20; }

  // The blocks' bound leaves 18 bytes for a wrapper, and joining adds at most 5.
  [[nodiscard]] std::size_t max_stored_bytes(std::size_t plain_bytes) const final {
    return blocks_.max_stored_bytes(plain_bytes);
  }

  [[nodiscard]] std::string trailer(const PieceSummary& all_pieces) const final;
  std::optional<std::size_t> encode_whole(std::string_view plain, std::span<char> stored) final;

  [[nodiscard]] std::size_t memory_bytes(std::size_t plain_bytes) const final {
    return blocks_.memory_bytes(plain_bytes) + walk_bytes;
  }

 protected:
  explicit DeflateFormat(int level) : blocks_(level) {}

  // All of the summary but its `stored_bytes`.
  [[nodiscard]] virtual PieceSummary summarize(std::string_view plain) const = 0;
  // What follows the last block.
  [[nodiscard]] virtual std::string wrapper_trailer(const PieceSummary& all_pieces) const = 0;

 private:
  static constexpr std::size_t walk_bytes = 112 << 10;  // zlib's state, and room for its output.

  PieceSummary encode_piece(std::string_view plain, std::span<char> stored) final;

  DeflateBlocks blocks_;
};

}  // namespace spillway::codecs
