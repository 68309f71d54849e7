// The Sort Benchmark's 100-byte records, whose first ten bytes are the key. All three layouts draw
// on one 128-bit linear congruential sequence, and record n starts from its element n + 1. The
// seed is the number of the first record, like gensort's -b, so a file can be made in pieces.
#include <bit>

#include "tools/gen/kinds.h"

namespace spillway::gen {
namespace {

using Wide = unsigned __int128;

constexpr Wide wide(std::uint64_t high, std::uint64_t low) { return Wide{high} << 64 | low; }
constexpr std::uint64_t high_half(Wide value) { return static_cast<std::uint64_t>(value >> 64); }
constexpr std::uint64_t low_half(Wide value) { return static_cast<std::uint64_t>(value); }

constexpr Wide kMultiplier = wide(0x2360ed051fc65da4, 0x4385df649fccf645);
constexpr Wide kIncrement = wide(0x4a696d4772617952, 0x4950202020202001);
constexpr char kUpperHex[] = "0123456789ABCDEF";

constexpr Wide successor(Wide element) { return element * kMultiplier + kIncrement; }

// Takes log(index) steps, since two steps of (a, c) are one step of (a * a, a * c + c).
Wide element_at(std::uint64_t index) {
  Wide element = 0;
  Wide multiplier = kMultiplier;
  Wide increment = kIncrement;
  for (; index != 0; index /= 2) {
    if (index % 2 == 1) element = element * multiplier + increment;
    increment = increment * multiplier + increment;
    multiplier *= multiplier;
  }
  return element;
}

void write_top_ten_bytes(Cursor& out, Wide value) {
  const auto big_endian = [](std::uint64_t half) {
    return std::endian::native == std::endian::big ? half : __builtin_bswap64(half);
  };
  const std::uint64_t halves[] = {big_endian(high_half(value)), big_endian(low_half(value))};
  out.text({reinterpret_cast<const char*>(halves), 10});
}

void write_record_number(Cursor& out, std::uint64_t number) {
  out.text("0000000000000000").digits<16>(number, 16, kUpperHex);
}

// The last `count` hexadecimal digits, each four times.
void write_filler(Cursor& out, Wide element, int count) {
  while (count-- > 0) {
    const char digit = kUpperHex[low_half(element) >> (4 * count) & 15];
    const char four[] = {digit, digit, digit, digit};
    out.text({four, sizeof four});
  }
}

void write_base_95(Cursor& out, std::uint64_t value, int count) {
  for (; count > 0; --count, value /= 95) out.put(static_cast<char>(' ' + value % 95));
}

void binary_layout(Cursor& out, Wide element, std::uint64_t /*number*/) {
  static constexpr Wide kMasks[] = {0,
                                    wide(0xf0e8e4e2e1d8d4d2, 0xd1cc000000000000),
                                    wide(0xcac9c6c5c3b8b4b2, 0xb1ac000000000000),
                                    wide(0xaaa9a6a5a39c9a99, 0x9695000000000000),
                                    wide(0x938e8d8b87787472, 0x716c000000000000),
                                    wide(0x6a696665635c5a59, 0x5655000000000000),
                                    wide(0x534e4d4b473c3a39, 0x3635000000000000),
                                    wide(0x332e2d2b271e1d1b, 0x170f000000000000),
                                    wide(0xc8c4c2c198949291, 0x8ce0000000000000),
                                    wide(0x170f332e2d2b271e, 0x1d1b000000000000)};
  for (const Wide mask : kMasks) {
    write_top_ten_bytes(out, element ^ mask);
    element = successor(element);
  }
}

void ascii_layout(Cursor& out, Wide element, std::uint64_t number) {
  write_base_95(out, high_half(element), 8);
  write_base_95(out, low_half(element), 2);
  write_record_number(out.text("  "), number);
  write_filler(out.text("  "), element, 13);
  out.text("\r\n");
}

void teragen_layout(Cursor& out, Wide element, std::uint64_t number) {
  write_top_ten_bytes(out, element);
  write_record_number(out.put('\x00').put('\x11'), number);
  write_filler(out.text("\x88\x99\xaa\xbb"), element, 12);
  out.text("\xcc\xdd\xee\xff");
}

template <void (*Layout)(Cursor&, Wide, std::uint64_t)>
class BenchmarkRecords final : public Generator {
 public:
  explicit BenchmarkRecords(std::uint64_t first) : number_(first), element_(element_at(first)) {}

  void write_record(Cursor& out) override {
    element_ = successor(element_);
    Layout(out, element_, number_++);
  }

 private:
  std::uint64_t number_;
  Wide element_;
};

}  // namespace

std::unique_ptr<Generator> make_gensort(std::uint64_t seed) {
  return std::make_unique<BenchmarkRecords<binary_layout>>(seed);
}

std::unique_ptr<Generator> make_gensort_ascii(std::uint64_t seed) {
  return std::make_unique<BenchmarkRecords<ascii_layout>>(seed);
}

std::unique_ptr<Generator> make_teragen(std::uint64_t seed) {
  return std::make_unique<BenchmarkRecords<teragen_layout>>(seed);
}

}  // namespace spillway::gen
