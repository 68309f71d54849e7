#include "libsort/records/scan.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "libsort/base/bytes.h"
#include "libsort/base/instruction_set.h"

namespace spillway {
namespace {

constexpr std::size_t kBlockBytes = 64;

// match() gives one bit for each byte of a block that equals `a` or `b`.
struct Baseline {
  static std::uint64_t match(const char* block, char a, char b) {
    return flag_bits<kBlockBytes>(block, [=](Vector bytes) { return (bytes == a) | (bytes == b); });
  }
};

template <typename Vectors>
std::uint64_t match_within(std::string_view bytes, std::size_t at, char a, char b) {
  const std::uint64_t bits = Vectors::match(bytes.data() + at, a, b);
  const std::size_t left = bytes.size() - at;
  return left < kBlockBytes ? bits & ((std::uint64_t{1} << left) - 1) : bits;
}

template <typename Vectors>
std::size_t find(std::string_view bytes, std::size_t& position, char a, char b,
                 std::span<std::uint32_t> ends) {
  std::size_t count = 0;
  std::size_t at = position;
  for (; at < bytes.size() && count + kScanMargin <= ends.size(); at += kBlockBytes) {
    std::uint64_t bits = match_within<Vectors>(bytes, at, a, b);
    std::uint32_t* out = ends.data() + count;
    count += std::popcount(bits);
    // Four at a time, needed or not: a branch per match would often be mispredicted.
    do {
      for (int i = 0; i < 4; ++i, bits &= bits - 1) {
        *out++ = static_cast<std::uint32_t>(at + 1 + std::countr_zero(bits));
      }
    } while (bits != 0);
  }
  position = std::min(at, bytes.size());
  return count;
}

template <typename Vectors>
std::size_t count(std::string_view bytes, char wanted) {
  std::size_t total = 0;
  for (std::size_t at = 0; at < bytes.size(); at += kBlockBytes) {
    total += std::popcount(match_within<Vectors>(bytes, at, wanted, wanted));
  }
  return total;
}

#ifdef __x86_64__
struct Avx2 {
  SPILLWAY_AVX2 static std::uint64_t match(const char* block, char a, char b) {
    std::uint64_t bits = 0;
    for (std::size_t at = 0; at < kBlockBytes; at += sizeof(__m256i)) {
      const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(block + at));
      const __m256i flags = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(a)),
                                            _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(b)));
      bits |= std::uint64_t{static_cast<std::uint32_t>(_mm256_movemask_epi8(flags))} << at;
    }
    return bits;
  }
};

SPILLWAY_AVX2 std::size_t find_avx2(std::string_view bytes, std::size_t& position, char a, char b,
                                    std::span<std::uint32_t> ends) {
  return find<Avx2>(bytes, position, a, b, ends);
}

SPILLWAY_AVX2 std::size_t count_avx2(std::string_view bytes, char wanted) {
  return count<Avx2>(bytes, wanted);
}
#endif

}  // namespace

std::size_t find_bytes(std::string_view bytes, std::size_t& position, char a, char b,
                       std::span<std::uint32_t> ends) {
#ifdef __x86_64__
  if (may_use_avx2()) return find_avx2(bytes, position, a, b, ends);
#endif
  return find<Baseline>(bytes, position, a, b, ends);
}

std::size_t count_byte(std::string_view bytes, char wanted) {
#ifdef __x86_64__
  if (may_use_avx2()) return count_avx2(bytes, wanted);
#endif
  return count<Baseline>(bytes, wanted);
}

}  // namespace spillway
