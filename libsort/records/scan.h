// Searches for bytes 64 at a time, with the widest vectors that this processor has. All of it reads
// into the slack.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "libsort/base/bytes.h"
#include "libsort/base/instruction_set.h"

namespace spillway {

constexpr std::size_t kScanBytes = 64;

// match() gives one bit for each of kScanBytes that equals `byte`. prefix_xor() sets each bit that
// has an odd number of `bits` at or below it.
struct BaselineVectors {
  static std::uint64_t match(const char* block, char byte) {
    return flag_bits<kScanBytes>(block, [=](Vector bytes) { return bytes == byte; });
  }
  static std::uint64_t prefix_xor(std::uint64_t bits) {
    for (unsigned shift = 1; shift < kScanBytes; shift *= 2) bits ^= bits << shift;
    return bits;
  }
};

#ifdef __x86_64__
struct Avx2Vectors {
  SPILLWAY_AVX2 static std::uint64_t match(const char* block, char byte) {
    const auto* const halves = reinterpret_cast<const __m256i*>(block);
    const __m256i wanted = _mm256_set1_epi8(byte);
    const std::uint32_t low =
        _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), wanted));
    const std::uint32_t high =
        _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), wanted));
    return std::uint64_t{high} << 32 | low;
  }
  SPILLWAY_AVX2 static std::uint64_t prefix_xor(std::uint64_t bits) {
    return _mm_cvtsi128_si64(_mm_clmulepi64_si128(
        _mm_cvtsi64_si128(static_cast<std::int64_t>(bits)), _mm_set1_epi8(-1), 0));
  }
};
#endif

// Runs loop(vectors) as a hot loop.
template <typename Loop>
auto run_scan(Loop loop) {
#ifdef __x86_64__
  auto with_avx2 = [&] { return loop(Avx2Vectors()); };
  if (may_use_avx2()) return run_with_avx2(with_avx2);
#endif
  return loop(BaselineVectors());
}

// The block of `bytes` that starts at `at`. No bit is set for what lies past their end.
template <typename Vectors>
class ScanBlock {
 public:
  ScanBlock(std::string_view bytes, std::size_t at)
      : data_(bytes.data() + at),
        valid_(~std::uint64_t{0} >> minus(kScanBytes, bytes.size() - at)) {}

  [[nodiscard]] std::uint64_t match(char byte) const {
    return Vectors::match(data_, byte) & valid_;
  }

 private:
  const char* data_;
  std::uint64_t valid_;
};

// Writes the offset just past each of `bits`, in a block at `at`. It writes kStep at a time, needed
// or not, since a branch for each would often be mispredicted.
template <int kStep>
std::size_t list_bits(std::uint64_t bits, std::size_t at, std::uint32_t* out) {
  const std::size_t count = std::popcount(bits);
  do {
    for (int i = 0; i < kStep; ++i, bits &= bits - 1) {
      *out++ = static_cast<std::uint32_t>(at + 1 + std::countr_zero(bits));
      asm("" : "+r"(bits));  // Or GCC tests it for zero before each step.
    }
  } while (bits != 0);
  return count;
}

// A list of offsets is full when fewer places than this are left.
constexpr std::size_t kScanMargin = kScanBytes + 4;

inline std::size_t count_byte(std::string_view bytes, char wanted) {
  return run_scan([&]<typename Vectors>(Vectors) {
    std::size_t total = 0;
    for (std::size_t at = 0; at < bytes.size(); at += kScanBytes)
      total += std::popcount(ScanBlock<Vectors>(bytes, at).match(wanted));
    return total;
  });
}

}  // namespace spillway
