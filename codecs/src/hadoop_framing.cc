#include "hadoop_framing.h"

#include <algorithm>

namespace spillway::codecs {

bool HadoopDecoder::step(std::span<char>& room) {
  if (owed_bytes_ == 0) {
    if (input.at_end()) return false;
    block_offset_ = input.offset();
    // Hadoop stops at a length of 0. Reading on loses nothing from concatenated files.
    owed_bytes_ = block_bytes_ = input.take_be<std::uint32_t>();
    if (block_bytes_ >> 31 != 0) fail_at(input.name(), block_offset_, "a length is negative");
    // No writer repeats it for a whole page, but a crash leaves pages of zeros in place of data.
    empty_blocks_ = block_bytes_ == 0 ? empty_blocks_ + 1 : 0;
    if (empty_blocks_ == 1024) input.fail("there are only zeros here, so data is probably lost");
    return true;
  }
  const std::uint64_t offset = input.offset();
  owed_bytes_ -= decode_chunk(offset, input.take_be<std::uint32_t>(), owed_bytes_, room);
  if (owed_bytes_ == 0) end_block(block_offset_, block_bytes_);
  return true;
}

std::size_t HadoopDecoder::decode_chunk(std::uint64_t offset, std::size_t stored_bytes,
                                        std::size_t most_bytes, std::span<char>& room) {
  if (stored_bytes > most_stored_bytes(most_bytes)) {
    fail_at(input.name(), offset, "a block's length is impossible");
  }
  if (stored_bytes > most_stored_bytes(max_window_bytes())) {
    input.skip(stored_bytes);  // If the bytes are not there, more memory would be no remedy.
    require_window(stored_bytes);
  }
  const std::string_view stored = input.take(stored_bytes);

  // Nothing states a chunk's plain size, so the space doubles until it fits. No stored byte yields
  // more than 255 plain ones.
  most_bytes = std::min(most_bytes, 256 * stored_bytes);
  for (std::size_t guess = chunk_guess_bytes_;; guess = std::min(2 * guess, max_window_bytes())) {
    const std::span<char> space = space_for(std::min(guess, most_bytes), room);
    if (const auto plain_bytes = expand_(stored, space)) {
      chunk_guess_bytes_ = guess;
      deliver(space.first(*plain_bytes), room);
      return *plain_bytes;
    }
    if (guess >= most_bytes) fail_at(input.name(), offset, "a block is damaged");
    if (guess == max_window_bytes())
      fail_window("a block that is damaged or too large", most_bytes);
  }
}

std::string HadoopFormat::trailer(const PieceSummary& all_pieces) const {
  return std::string(all_pieces.plain_bytes == 0 ? 4 : 0, '\0');
}

std::size_t HadoopFormat::encode_block(std::string_view plain, std::span<char> stored) {
  const std::size_t stored_bytes = blocks().compress(plain, stored.subspan(lengths_bytes));
  store_be<std::uint32_t>(&stored[0], plain.size());
  store_be<std::uint32_t>(&stored[4], stored_bytes);
  return lengths_bytes + stored_bytes;
}

}  // namespace spillway::codecs
