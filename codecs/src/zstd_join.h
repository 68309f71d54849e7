// Makes libzstd's frames into blocks that can be joined into one frame (RFC 8878).
//
// The blocks of a frame refer to nothing outside it, with one exception. A sequence may name one of
// the three most recent offsets in place of its own, and a frame starts as if those were 1, 4
// and 8. After another piece they are whatever that piece left. libzstd's own workers are told to
// forget them, by a function that the library does not export.
//
// So the first sequences are decoded, until three offsets have displaced the initial ones. Any that
// names an initial offset gets it spelled out, which means coding its block's offsets anew. That
// happens to at most three blocks of a piece, and usually to none or one.
#pragma once

#include <optional>
#include <string>

#include "fse.h"
#include "owners.h"

namespace spillway::codecs {

struct ZstdBlockHeader {
  enum class Type { raw, run, compressed };
  static constexpr std::size_t bytes = 3;
  static constexpr std::size_t most_content_bytes = 128 << 10;

  bool is_last = false;
  Type type = Type::raw;
  std::size_t size = 0;

  static ZstdBlockHeader load(const char* in) {
    const auto word = static_cast<std::uint32_t>(bits_at({in, bytes}, 0, 24));
    return {(word & 1) != 0, static_cast<Type>(word >> 1 & 3), word >> 3};
  }
  void store(char* out) const {
    const std::size_t word = size << 3 | static_cast<unsigned>(type) << 1 | (is_last ? 1 : 0);
    store_le<std::uint16_t>(out, word);
    out[2] = static_cast<char>(word >> 16);
  }
  [[nodiscard]] std::size_t content_bytes() const { return type == Type::run ? 1 : size; }
};

class ZstdJoiner {
 public:
  static constexpr std::size_t memory_bytes = 560 << 10;

  // `room` holds a frame of libzstd's without a checksum, whose blocks lie in [begin, end). Moves
  // them to the front, as blocks that may stand anywhere in a frame but at its end, and returns
  // their size. Returns nothing if they outgrew `room`, or one of them the format's limit.
  std::optional<std::size_t> unwrap(std::span<char> room, std::size_t begin, std::size_t end);

 private:
  enum class Mode : std::uint8_t { predefined, single_symbol, described, repeated };

  // The code of one of a sequence's three fields, as libzstd last chose it.
  struct FieldCode {
    Mode mode = Mode::predefined;
    std::string description;
    FseTable table;

    // Consumes the description, if `chosen` has one.
    void read(Mode chosen, const FseDistribution& predefined, std::string_view& bytes);
  };

  // The parts of a compressed block.
  struct Block {
    std::string_view head;  // The literals, and the number of sequences.
    std::size_t sequences = 0;
    unsigned modes = 0;
    std::string_view literal_length_description;
    std::string_view match_length_description;
    std::string_view bitstream;
  };

  // A sequence's offset, and where the bits of its two lengths lie. They are copied as they are.
  struct Sequence {
    std::uint32_t offset_value;
    std::uint32_t length_bits;  // Their position << 8 | their number.
  };

  std::string_view rewrite(std::string_view content);
  Block parse(std::string_view content);
  bool decode_sequences(const Block& block);
  bool resolve_offset(std::uint32_t& offset_value, bool has_literals);
  char* write_tables(const Block& block, Mode offset_mode, std::string_view offset_description);
  char* recode_offsets(const Block& block);

  FieldCode literal_lengths_;
  FieldCode offsets_;
  FieldCode match_lengths_;
  std::array<std::uint32_t, 3> recent_offsets_{};  // As libzstd takes them to be.
  std::size_t known_offsets_ = 0;                  // How many of the first a reader agrees on.
  bool reader_has_other_offset_code_ = false;
  Buffer<Sequence> sequences_;
  Buffer<> rewritten_;
};

}  // namespace spillway::codecs
