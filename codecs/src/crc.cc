#include "crc.h"

#include <array>

#include "byte_order.h"

#ifdef __x86_64__
#include <nmmintrin.h>
#elif defined(__aarch64__)
#include <arm_acle.h>
#include <sys/auxv.h>
#endif

namespace spillway::codecs {
namespace {

// tables[n][byte] is the effect of `byte` followed by n zeros, so eight bytes take one step.
// The register is kept with its outgoing byte lowest, which lets both bit orders share the code.
using Tables = std::array<std::array<std::uint32_t, 256>, 8>;

constexpr Tables make_tables(auto effect_of_byte) {
  Tables tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) tables[0][byte] = effect_of_byte(byte);
  for (std::size_t zeros = 1; zeros < tables.size(); ++zeros) {
    for (std::size_t byte = 0; byte < 256; ++byte) {
      const std::uint32_t before = tables[zeros - 1][byte];
      tables[zeros][byte] = before >> 8 ^ tables[0][before & 0xff];
    }
  }
  return tables;
}

constexpr Tables castagnoli_tables = make_tables([](std::uint32_t crc) {
  for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
  return crc;
});

constexpr Tables bzip2_tables = make_tables([](std::uint32_t byte) {
  std::uint32_t crc = byte << 24;
  for (int bit = 0; bit < 8; ++bit) crc = crc << 1 ^ (crc >> 31 ? 0x04c11db7 : 0);
  return __builtin_bswap32(crc);
});

std::uint32_t extend(const Tables& tables, std::uint32_t crc, std::string_view bytes) {
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    const std::uint64_t word = load_le<std::uint64_t>(bytes.data()) ^ crc;
    crc = 0;
    for (int at = 0; at < 8; ++at) crc ^= tables[7 - at][word >> 8 * at & 0xff];
  }
  for (const char byte : bytes) crc = crc >> 8 ^ tables[0][(crc ^ byte) & 0xff];
  return crc;
}

#ifdef __x86_64__
// Consumes the whole words of `bytes`.
[[gnu::target("sse4.2")]] std::uint32_t extend_by_instruction(std::uint64_t crc,
                                                              std::string_view& bytes) {
  const std::size_t word_bytes = bytes.size() / 8 * 8;
  for (std::size_t at = 0; at < word_bytes; at += 8) {
    crc = _mm_crc32_u64(crc, load_le<std::uint64_t>(&bytes[at]));
  }
  bytes.remove_prefix(word_bytes);
  return static_cast<std::uint32_t>(crc);
}
#elif defined(__aarch64__)
[[gnu::target("+crc")]] std::uint32_t extend_by_instruction(std::uint32_t crc,
                                                            std::string_view& bytes) {
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    crc = __crc32cd(crc, load_le<std::uint64_t>(bytes.data()));
  }
  return crc;
}
#endif

}  // namespace

std::uint32_t crc32c(std::string_view bytes) {
  std::uint32_t crc = ~0U;
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) crc = extend_by_instruction(crc, bytes);
#elif defined(__aarch64__)
  if ((getauxval(AT_HWCAP) & HWCAP_CRC32) != 0) crc = extend_by_instruction(crc, bytes);
#endif
  return ~extend(castagnoli_tables, crc, bytes);
}

std::uint32_t bzip2_crc(std::uint32_t crc, std::string_view bytes) {
  return ~__builtin_bswap32(extend(bzip2_tables, __builtin_bswap32(~crc), bytes));
}

}  // namespace spillway::codecs
