// A decoder of one bzip2 block at any bit offset. libbz2 reads only whole streams and does not
// tell where a block ended, which splitting needs to know.
#pragma once

#include "input.h"

namespace spillway::codecs {

// The next `count` bits, high bit first; from 1 to 56. Past the end they are zeros.
inline std::uint64_t peek_bits(Input& input, unsigned count) {
  return load_be<std::uint64_t>(input.peek(8).data()) << input.bit() >> (64 - count);
}

inline std::uint32_t take_bits(Input& input, unsigned count) {
  const auto value = static_cast<std::uint32_t>(peek_bits(input, count));
  input.skip_bits(count);
  return value;
}

class Bzip2Block {
 public:
  static constexpr std::uint64_t magic = 0x314159265359;
  static constexpr unsigned magic_bits = 48;
  static constexpr std::size_t memory_bytes = 5'500'000;

  // Consumes a block, from its magic on, and tests its checksum.
  void decode(Input& input);
  [[nodiscard]] std::uint32_t crc() const { return crc_; }
  [[nodiscard]] std::uint64_t plain_bytes() const { return plain_bytes_; }

  // A block can hold 45 MB, so its last stage, which expands runs, is done as it is read.
  // Fills the front of `room` and shrinks it. Returns false if nothing was left.
  bool read(std::span<char>& room);
  void discard() { unread_ = {}, stretch_ = {}; }

 private:
  // Literal bytes, then more copies of the last of them.
  struct Stretch {
    std::string_view literals;
    std::size_t repeats = 0;
    char repeated = 0;
  };

  // Part of the inverse transform's path: the rows from some multiple of shortcut_spacing on.
  struct Shortcut {
    std::uint32_t text_offset;
    std::uint32_t length;
    std::uint32_t next_row;
  };

  static Stretch take_stretch(std::string_view& text);
  void link_rows(std::span<const char> last_column);
  std::span<const Shortcut> find_shortcuts(std::uint32_t size);
  void follow_links(std::uint32_t row, std::span<char> text);
  void measure(Input& input, std::uint64_t offset);

  Buffer<> column_;              // The transform's last column; later the shortcuts' text.
  Buffer<std::uint32_t> links_;  // For each row, the next row << 8 | this row's first byte.
  Buffer<Shortcut> shortcuts_;
  Buffer<> text_;  // The block, with its runs still coded.
  std::string_view unread_;
  Stretch stretch_;
  std::uint32_t crc_ = 0;
  std::uint64_t plain_bytes_ = 0;
};

}  // namespace spillway::codecs
