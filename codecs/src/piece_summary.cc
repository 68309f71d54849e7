// The checksum of two runs of pieces, from the checksum of each.
#include <spillway/codec_stream.h>

#include <bit>

namespace spillway {
namespace {

// Adler-32 is A = 1 + the sum of the bytes, and B = the sum of A after each byte. Coming second
// raises each of a run's values of A by the first run's A - 1.
std::uint32_t combine_adler32(std::uint32_t first, std::uint32_t second,
                              std::uint64_t second_bytes) {
  constexpr std::uint64_t modulus = 65521;
  const std::uint64_t raise = (first & 0xffff) + modulus - 1;
  const std::uint64_t a = (second & 0xffff) + raise;
  const std::uint64_t b = (first >> 16) + (second >> 16) + second_bytes % modulus * raise;
  return static_cast<std::uint32_t>(b % modulus << 16 | a % modulus);
}

// The product of two polynomials modulo CRC-32's. The highest bit is the coefficient of x^0.
std::uint32_t multiply_polynomials(std::uint32_t a, std::uint32_t b) {
  std::uint32_t product = 0;
  for (; a != 0; a <<= 1) {
    if (a >> 31 != 0) product ^= b;
    b = b >> 1 ^ (b & 1 ? 0xedb88320 : 0);
  }
  return product;
}

// A CRC is linear, and each byte that follows a run multiplies the run's CRC by x^8.
std::uint32_t combine_crc32(std::uint32_t first, std::uint32_t second, std::uint64_t second_bytes) {
  for (std::uint32_t power = 1U << (31 - 8); second_bytes != 0; second_bytes >>= 1) {
    if (second_bytes & 1) first = multiply_polynomials(first, power);
    power = multiply_polynomials(power, power);
  }
  return first ^ second;
}

}  // namespace

void PieceSummary::append(const PieceSummary& next) {
  if (next.plain_bytes == 0) return;
  if (plain_bytes == 0) {
    *this = next;
    return;
  }
  switch (checksum_kind) {
    case ChecksumKind::none:
      break;
    case ChecksumKind::adler32:
      checksum = combine_adler32(checksum, next.checksum, next.plain_bytes);
      break;
    case ChecksumKind::crc32:
      checksum = combine_crc32(checksum, next.checksum, next.plain_bytes);
      break;
    case ChecksumKind::bzip2:
      checksum = std::rotl(checksum, next.checksum_rotation) ^ next.checksum;
      checksum_rotation = (checksum_rotation + next.checksum_rotation) % 32;
      break;
  }
  plain_bytes += next.plain_bytes;
  stored_bytes += next.stored_bytes;
  blocks.insert(blocks.end(), next.blocks.begin(), next.blocks.end());
}

}  // namespace spillway
