// A bzip2 block may end at any bit, and the next follows at once. Shifting each piece into place
// would be serial work, so blocks are padded instead, as lbzip2's are, with bits that mean nothing:
//
//   ... selectors | 0 | first code length + n | n steps down | code lengths ...
//
// A selector that no symbol reaches adds one bit. Code lengths are stored as steps from a starting
// value, so a start that is n off adds n steps of two bits.
#include "bzip2_join.h"

#include <algorithm>
#include <bit>
#include <cassert>

#include "byte_order.h"

namespace spillway::codecs {
namespace {

// Reads and writes a stream in place, high bit first. The writer must stay behind the reader.
class BitRewriter {
 public:
  BitRewriter(std::span<char> bytes, std::size_t first_bit) : bytes_(bytes), read_bit_(first_bit) {}

  [[nodiscard]] std::size_t read_bit() const { return read_bit_; }
  [[nodiscard]] std::size_t written_bytes() const { return written_bytes_; }

  // Each call takes up to 32 bits, which must begin at least 8 bytes before the end.
  [[nodiscard]] std::uint32_t peek_at(std::size_t bit, unsigned count) const {
    return static_cast<std::uint32_t>(load_be<std::uint64_t>(&bytes_[bit / 8]) << bit % 8 >>
                                      (64 - count));
  }
  std::uint32_t take(unsigned count) {
    read_bit_ += count;
    return peek_at(read_bit_ - count, count);
  }
  void put(std::uint32_t value, unsigned count) {
    held_ = held_ << count | value;
    for (held_bits_ += count; held_bits_ >= 8;) {
      held_bits_ -= 8;
      bytes_[written_bytes_++] = static_cast<char>(held_ >> held_bits_);
    }
  }
  std::uint32_t copy(unsigned count) {
    const std::uint32_t value = take(count);
    put(value, count);
    return value;
  }

 private:
  std::span<char> bytes_;
  std::size_t read_bit_;
  std::size_t written_bytes_ = 0;
  std::uint64_t held_ = 0;
  unsigned held_bits_ = 0;
};

}  // namespace

// A block's limit applies after runs are coded: a run of 4 to 255 equal bytes takes 5.
std::size_t bzip2_block_prefix(std::string_view plain, int level) {
  const std::size_t most_coded_bytes = 100'000 * static_cast<std::size_t>(level) - 24;
  std::size_t size = 0;
  for (std::size_t coded_bytes = 0, run = 0; size < plain.size() && coded_bytes < most_coded_bytes;
       ++size) {
    run = run % 255 != 0 && plain[size] == plain[size - 1] ? run + 1 : 1;
    coded_bytes += (run <= 4 ? 1 : 0) + (run == 4 ? 1 : 0);
  }
  return size;
}

PieceSummary unwrap_bzip2_block(std::span<char> stream) {
  constexpr std::size_t header_bits = 32;
  constexpr std::size_t trailer_bits = 80;
  BitRewriter bits(stream, header_bits);
  // Up to 7 zeros follow the trailer. Its magic matches no shift of itself by so few bits.
  std::size_t end_bit = stream.size() * 8 - trailer_bits;
  while (bits.peek_at(end_bit, 32) != bzip2_end_magic >> 16) --end_bit;
  const auto padding_bits = static_cast<unsigned>((8 - end_bit % 8) % 8);

  bits.copy(16);  // The block's magic has 48 bits.
  bits.copy(32);
  const std::uint32_t crc = bits.copy(32);
  bits.copy(25);  // Whether it is scrambled, and the row of the text.
  for (int maps = std::popcount(bits.copy(16)); maps > 0; --maps) bits.copy(16);  // Bytes in use.
  bits.copy(3);  // The number of codes.

  // A block needs at most 18,000 selectors, and every reader takes 18,002.
  std::uint32_t selectors = bits.take(15);
  bits.put(selectors + padding_bits % 2, 15);
  while (selectors > 0) selectors -= 1 - bits.copy(1);  // Each ends with its only zero.
  bits.put(0, padding_bits % 2);

  // Lengths must stay between 1 and 20. The step 11 goes down, and 10 goes up.
  const std::uint32_t length = bits.take(5);
  const unsigned steps = padding_bits / 2;
  const bool starts_above = length < 10;
  bits.put(starts_above ? length + steps : length - steps, 5);
  for (unsigned step = 0; step < steps; ++step) bits.put(starts_above ? 0b11 : 0b10, 2);

  while (bits.read_bit() < end_bit) {
    bits.copy(static_cast<unsigned>(std::min<std::size_t>(32, end_bit - bits.read_bit())));
  }
  assert(bits.written_bytes() * 8 == end_bit - header_bits + padding_bits);
  return {.stored_bytes = bits.written_bytes(),
          .checksum = crc,
          .checksum_kind = PieceSummary::ChecksumKind::bzip2,
          .checksum_rotation = 1};
}

}  // namespace spillway::codecs
