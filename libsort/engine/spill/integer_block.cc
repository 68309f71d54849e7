#include "libsort/engine/spill/integer_block.h"

namespace spillway {
namespace {

// Steps of 0, -1, 1, -2 and so on become 0, 1, 2, 3, so that a descending run's are small too.
std::uint64_t fold_step(std::uint64_t step) { return step << 1 ^ -(step >> 63); }
std::uint64_t unfold_step(std::uint64_t folded) { return folded >> 1 ^ -(folded & 1); }

}  // namespace

std::size_t narrow_integers(char* records, std::size_t count, std::size_t width) {
  const std::uint64_t first = load_big_endian(records);
  const std::size_t trailer_bytes = width - kPackedIntegerBytes;
  std::uint64_t in_any = 0;
  for (const char* in = records + width; in != records + count * width; in += width)
    in_any |= fold_step(load_big_endian(in) - load_big_endian(in - width));
  const std::size_t step_bytes = (std::bit_width(in_any) + 7) / 8;

  char* out = records;
  std::uint64_t previous = first;
  for (const char* in = records; in != records + count * width; in += width) {
    const std::uint64_t value = load_big_endian(in);
    store(out, fold_step(value - std::exchange(previous, value)));
    if (trailer_bytes > 0) std::memmove(out + step_bytes, in + kPackedIntegerBytes, trailer_bytes);
    out += step_bytes + trailer_bytes;
  }
  store_big_endian(out, first);
  out[kPackedIntegerBytes] = static_cast<char>(step_bytes);
  out[kPackedIntegerBytes + 1] = static_cast<char>(trailer_bytes);
  return out + kIntegerBlockTailBytes - records;
}

std::optional<NarrowIntegers> NarrowIntegers::open(std::string_view stored, std::size_t count) {
  if (stored.size() < kIntegerBlockTailBytes) return std::nullopt;
  const char* const tail = stored.end() - kIntegerBlockTailBytes;
  NarrowIntegers block;
  block.in_ = stored.data();
  block.previous_ = load_big_endian(tail);
  block.step_bytes_ = static_cast<unsigned char>(tail[kPackedIntegerBytes]);
  block.trailer_bytes_ = static_cast<unsigned char>(tail[kPackedIntegerBytes + 1]);
  const bool is_sound =
      block.step_bytes_ <= kPackedIntegerBytes &&
      block.trailer_bytes_ <= Packing::kMostTrailerBytes &&
      count * (block.step_bytes_ + block.trailer_bytes_) + kIntegerBlockTailBytes == stored.size();
  return is_sound ? std::optional(block) : std::nullopt;
}

void NarrowIntegers::widen(std::size_t count, char* out) {
  NarrowIntegers at = *this;  // The stores cannot change a copy, which so stays in registers.
  const std::uint64_t mask = at.step_bytes_ == 0 ? 0 : UINT64_MAX >> 8 * (8 - at.step_bytes_);
  for (std::size_t i = 0; i < count;
       ++i, out += at.width(), at.in_ += at.step_bytes_ + at.trailer_bytes_) {
    store_big_endian(out, at.previous_ += unfold_step(load<std::uint64_t>(at.in_) & mask));
    if (at.trailer_bytes_ > 0)
      std::memcpy(out + kPackedIntegerBytes, at.in_ + at.step_bytes_, Packing::kMostTrailerBytes);
  }
  *this = at;
}

}  // namespace spillway
