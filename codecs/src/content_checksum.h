// The xxHash with which a zstd or LZ4 frame ends. Unlike a CRC, it cannot be put together from the
// checksums of pieces, so the plain bytes must pass through it in order.
#pragma once

#define XXH_INLINE_ALL
#include <spillway/codec_stream.h>
#include <xxhash.h>

#include "byte_order.h"

namespace spillway::codecs {

template <class State, auto reset, auto update, auto digest>
class ContentChecksum final : public ByteSink {
 public:
  ByteSink* start() {
    reset(&state_, 0);
    plain_bytes_ = 0;
    is_started_ = true;
    return this;
  }
  [[nodiscard]] bool is_started() const { return is_started_; }

  void write(std::string_view plain) override {
    if (!plain.empty()) update(&state_, plain.data(), plain.size());
    plain_bytes_ += plain.size();
  }

  // The frame's last field, which is absent unless start() was called.
  [[nodiscard]] std::string field(const PieceSummary& all_pieces) const {
    std::string bytes;
    if (!is_started_) return bytes;
    if (plain_bytes_ != all_pieces.plain_bytes) {
      throw Error(ErrorCode::invalid_argument,
                  "the content checksum was given " + std::to_string(plain_bytes_) +
                      " bytes, but the pieces hold " + std::to_string(all_pieces.plain_bytes));
    }
    append_le<std::uint32_t>(bytes, digest(&state_));
    return bytes;
  }

 private:
  State state_{};
  std::uint64_t plain_bytes_ = 0;
  bool is_started_ = false;
};

}  // namespace spillway::codecs
