// A streaming decoder of raw DEFLATE (RFC 1951). libdeflate needs a whole stream in memory, and
// zlib, which does not, is far slower. This one pulls its input, so it stops only
// between symbols, and its loop needs none of the saved states that slow zlib.
#pragma once

#include "input.h"

namespace spillway::codecs {

class Inflater {
 public:
  static constexpr std::size_t memory_bytes = 200 << 10;

  void restart();

  // Decodes the next part, which may be empty, and is valid until the next call.
  std::string_view inflate(Input& input);
  // Once true, the input stands just past the stream's last bit.
  [[nodiscard]] bool finished() const { return state_ == State::finished; }
  // The input's bit offset at the header of the latest block.
  [[nodiscard]] std::uint64_t block_bit() const { return block_bit_; }

 private:
  enum class State { header, stored, coded, finished };

  void read_header(Input& input);
  void use_fixed_codes();
  void read_codes(Input& input);
  void copy_stored(Input& input);
  void decode_symbols(Input& input);
  void end_block() { state_ = last_block_ ? State::finished : State::header; }

  State state_ = State::header;
  bool last_block_ = false;
  bool has_fixed_codes_ = false;
  std::uint64_t block_bit_ = 0;
  std::size_t stored_bytes_ = 0;  // Left in a stored block.
  Buffer<> window_;               // Earlier output for matches to copy, then the new part.
  std::size_t window_bytes_ = 0;
  Buffer<std::uint32_t> literal_table_;  // Literals, lengths and the end of the block.
  Buffer<std::uint32_t> distance_table_;
};

}  // namespace spillway::codecs
