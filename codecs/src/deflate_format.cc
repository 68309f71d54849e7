#include "deflate_format.h"

namespace spillway::codecs {
namespace {

constexpr std::string_view empty_last_block{"\x03\x00", 2};

void clear_bit(std::span<char> bytes, std::uint64_t bit) {
  bytes[bit / 8] = static_cast<char>(bytes[bit / 8] & ~(1 << bit % 8));
}

}  // namespace

std::string DeflateFormat::trailer(const PieceSummary& all_pieces) const {
  return std::string(empty_last_block) +
         wrapper_trailer(all_pieces.plain_bytes == 0 ? summarize("") : all_pieces);
}

std::optional<std::size_t> DeflateFormat::encode_whole(std::string_view plain,
                                                       std::span<char> stored) {
  std::size_t size = header().copy(stored.data(), stored.size());
  size += blocks_.compress(plain, stored.subspan(size));
  return size + wrapper_trailer(summarize(plain)).copy(stored.data() + size, stored.size() - size);
}

// libdeflate always marks its last block as the stream's last, and only decoding finds that mark.
// Decoding is so much faster than encoding that this still beats zlib.
PieceSummary DeflateFormat::encode_piece(std::string_view plain, std::span<char> stored) {
  ViewSource source({stored.data(), blocks_.compress(plain, stored)}, "libdeflate's output");
  input_.reset(source, 0);
  inflater_.restart();
  while (!inflater_.finished()) inflater_.inflate(input_);
  clear_bit(stored, inflater_.block_bit());

  // An empty stored block, which is three zero bits and a length, reaches a byte boundary.
  std::uint64_t end_bit = input_.bit_offset();
  for (const std::uint64_t header_end = end_bit + 3; end_bit < header_end || end_bit % 8 != 0;) {
    clear_bit(stored, end_bit++);
  }
  store_le<std::uint32_t>(&stored[end_bit / 8], 0xffff0000);

  PieceSummary piece = summarize(plain);
  piece.stored_bytes = end_bit / 8 + 4;
  return piece;
}

}  // namespace spillway::codecs
