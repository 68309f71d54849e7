// The base of every PieceEncoder. Encoders are made of pieces too, so each format has one writer.
#pragma once

#include <spillway/codec_stream.h>

#include <algorithm>
#include <utility>

#include "failure.h"

namespace spillway::codecs {

class PieceFormat : public PieceEncoder {
 public:
  [[nodiscard]] std::string header() const override { return {}; }

  PieceSummary encode(std::string_view plain, std::span<char> stored) final {
    if (stored.size() < max_stored_bytes(checked_block_bytes(plain.size()))) {
      throw Error(ErrorCode::invalid_argument, "a piece's buffer is under max_stored_bytes()");
    }
    // An empty block would end the stream early for Hadoop and lzop.
    if (plain.empty()) return {};
    return encode_piece(plain, stored);
  }

  // For a format that can write a stream of one piece more cheaply than in three parts.
  virtual std::optional<std::size_t> encode_whole(std::string_view /*plain*/,
                                                  std::span<char> /*stored*/) {
    return std::nullopt;
  }

 protected:
  // `plain` is not empty.
  virtual PieceSummary encode_piece(std::string_view plain, std::span<char> stored) = 0;
};

// A format whose pieces are rows of independent blocks of limited size, each behind some framing.
class BlockedFormat : public PieceFormat {
 public:
  [[nodiscard]] std::size_t preferred_piece_bytes() const final {
    return std::max<std::size_t>(1, (256 << 10) / block_bytes_) * block_bytes_;
  }

  [[nodiscard]] std::size_t max_stored_bytes(std::size_t plain_bytes) const final {
    const auto framed = [&](std::size_t bytes) {
      return framing_bytes_ + blocks_->max_stored_bytes(bytes);
    };
    return plain_bytes / block_bytes_ * framed(block_bytes_) + framed(plain_bytes % block_bytes_);
  }

  [[nodiscard]] std::size_t memory_bytes(std::size_t /*plain_bytes*/) const final {
    return blocks_->memory_bytes(block_bytes_);
  }

 protected:
  BlockedFormat(std::unique_ptr<BlockCodec> blocks, std::size_t block_bytes,
                std::size_t framing_bytes)
      : blocks_(std::move(blocks)), block_bytes_(block_bytes), framing_bytes_(framing_bytes) {}

  // Returns the size of the block with its framing.
  virtual std::size_t encode_block(std::string_view plain, std::span<char> stored) = 0;

  BlockCodec& blocks() { return *blocks_; }

 private:
  PieceSummary encode_piece(std::string_view plain, std::span<char> stored) final {
    std::size_t stored_bytes = 0;
    for (std::size_t at = 0; at < plain.size(); at += block_bytes_) {
      stored_bytes += encode_block(plain.substr(at, block_bytes_), stored.subspan(stored_bytes));
    }
    return {plain.size(), stored_bytes};
  }

  std::unique_ptr<BlockCodec> blocks_;
  std::size_t block_bytes_;
  std::size_t framing_bytes_;
};

}  // namespace spillway::codecs
