#include "deflate_format.h"

#define ZLIB_CONST
#include <zlib.h>

#include "byte_order.h"

namespace spillway::codecs {
namespace {

constexpr std::string_view empty_last_block{"\x03\x00", 2};

void clear_bit(std::span<char> bytes, std::uint64_t bit) {
  bytes[bit / 8] = static_cast<char>(bytes[bit / 8] & ~(1 << bit % 8));
}

struct LastBlock {
  std::uint64_t first_bit = 0;
  std::uint64_t end_bit = 0;
};

// Of the libraries, only zlib can stop between blocks and tell at which bit it stands.
LastBlock find_last_block(std::string_view stored) {
  constexpr int unused_bits = 63;
  constexpr int is_in_last_block = 64;
  constexpr int is_between_blocks = 128;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(stored.data()),
                  .avail_in = static_cast<uInt>(stored.size())};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) fail_no_memory();
  const Owned<z_stream, inflateEnd> owner(&stream);
  Buffer<Bytef> buffer;
  const std::span<Bytef> discarded = buffer.first(64 << 10);
  for (LastBlock block;;) {
    stream.next_out = discarded.data();
    stream.avail_out = static_cast<uInt>(discarded.size());
    const int status = inflate(&stream, Z_BLOCK);
    if (status == Z_MEM_ERROR) fail_no_memory();
    if (status != Z_OK) fail_to_compress("deflate");
    if ((stream.data_type & is_between_blocks) == 0) continue;
    block = {block.end_bit, 8 * std::uint64_t{stream.total_in} - (stream.data_type & unused_bits)};
    if ((stream.data_type & is_in_last_block) != 0) return block;
  }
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
// Decoding is so much faster than encoding that this still beats zlib's encoder.
PieceSummary DeflateFormat::encode_piece(std::string_view plain, std::span<char> stored) {
  const LastBlock last = find_last_block({stored.data(), blocks_.compress(plain, stored)});
  clear_bit(stored, last.first_bit);

  // An empty stored block, which is three zero bits and a length, reaches a byte boundary.
  std::uint64_t end_bit = last.end_bit;
  for (const std::uint64_t header_end = end_bit + 3; end_bit < header_end || end_bit % 8 != 0;) {
    clear_bit(stored, end_bit++);
  }
  store_le<std::uint32_t>(&stored[end_bit / 8], 0xffff0000);

  PieceSummary piece = summarize(plain);
  piece.stored_bytes = end_bit / 8 + 4;
  return piece;
}

}  // namespace spillway::codecs
