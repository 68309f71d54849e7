// bzip2. A stream is "BZh" and a digit, blocks that begin at any bit, an end magic, a checksum
// made of the blocks' own, and padding to a byte.
#include <bzlib.h>

#include <climits>

#include "bzip2_block.h"
#include "bzip2_join.h"
#include "factories.h"
#include "piece_format.h"
#include "splittable_decoder.h"

namespace spillway::codecs {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view empty_stream = "BZh9\x17\x72\x45\x38\x50\x90\0\0\0\0"sv;
// 900,000 codes of 20 bits, and the tables.
constexpr std::uint64_t most_stored_block_bytes = 2'400'000;

bool has_magic(std::string_view head) {
  return head.size() >= 4 && head.starts_with("BZh") && head[3] >= '1' && head[3] <= '9';
}

class Bzip2Decoder final : public SplittableDecoder {
 public:
  using SplittableDecoder::SplittableDecoder;

  std::size_t memory_bytes() const override {
    return Bzip2Block::memory_bytes + Input::overhead_bytes;
  }

 private:
  // How much of the stream's checksum range.crc covers.
  enum class Coverage { whole_stream, since_range_start, none };

  void restart_format() override {
    has_begun_ = in_stream_ = is_decoded_ = false;
    coverage_ = Coverage::whole_stream;
    block_.discard();
  }

  bool find_block() override {
    for (;;) {
      if (!in_stream_) {
        if (has_begun_ && !input.has_another_stream()) return false;
        begin_stream();
      }
      const std::uint64_t magic = peek_bits(input, Bzip2Block::magic_bits);
      if (magic == Bzip2Block::magic) return true;
      if (input.peek(10).size() < 10) input.fail_truncated();
      if (magic != bzip2_end_magic) input.fail("no bzip2 block begins where the last one ended");
      end_stream();
    }
  }

  void begin_stream() {
    // The bzip2 tool only warns of junk after a stream, but it may be a stream with a bad header.
    const std::string_view head = input.peek(4);
    if (head.size() < 4 ? !"BZh"sv.starts_with(head) : !has_magic(head)) {
      input.fail_no_stream("bzip2", has_begun_);
    }
    input.skip(4);
    has_begun_ = in_stream_ = true;
  }

  void end_stream() {
    input.skip_bits(Bzip2Block::magic_bits);
    const std::uint32_t missing = take_bits(input, 32) ^ range.crc;
    if (coverage_ == Coverage::since_range_start) {
      range.demanded_crc = std::rotr(missing, static_cast<int>(range.crc_rotation));
    } else if (coverage_ == Coverage::whole_stream) {
      if (missing != 0) input.fail("the bzip2 stream fails its combined checksum");
    }
    if (coverage_ != Coverage::none) coverage_ = Coverage::whole_stream;
    range.crc = 0;
    input.align_to_byte();
    in_stream_ = false;
  }

  void decode_block(std::span<char>& /*room*/) override {
    const std::uint64_t offset = input.offset();
    if (std::exchange(is_decoded_, false)) {
      jump_to_bit(decoded_end_bit_);
    } else {
      block_.decode(input);
    }
    range.crc = std::rotl(range.crc, 1) ^ block_.crc();
    range.crc_rotation = (range.crc_rotation + 1) % 32;
    end_block(offset, block_.plain_bytes());
  }

  bool continue_block(std::span<char>& room) override { return !is_decoded_ && block_.read(room); }

  bool find_block_from(std::uint64_t start, std::uint64_t end) override {
    const std::uint64_t first_block_bit = input.bit_offset();
    if (!find_magic(start * 8, end)) return false;
    const bool found = try_block() || walk_to(start, first_block_bit);
    coverage_ = Coverage::since_range_start;
    return found;
  }

  // A magic that starts no sound block is either chance data inside a block, or a damaged block.
  // Skipping it could lose data, so this settles the matter by decoding from an earlier block.
  bool walk_to(std::uint64_t start, std::uint64_t first_block_bit) {
    std::uint64_t bit = (start - std::min(start, most_stored_block_bytes)) * 8;
    for (;; ++bit) {
      if (!find_magic(bit, start)) {
        jump_to_bit(first_block_bit);
        break;
      }
      bit = input.bit_offset();
      if (try_block()) break;
    }
    coverage_ = Coverage::none;
    do {
      std::span<char> no_room;
      decode_block(no_room);
      block_.discard();
      if (!find_block()) return false;
    } while (input.offset() < start);
    return true;
  }

  // Moves to the first block magic from `bit` on that begins before the offset `end`.
  bool find_magic(std::uint64_t bit, std::uint64_t end) {
    jump(bit / 8);
    for (unsigned shift = bit % 8; input.offset() < end; shift = 0, input.skip_bits(8)) {
      const std::string_view bytes = input.peek(8);
      if (bytes.empty()) break;
      for (const auto word = load_be<std::uint64_t>(bytes.data()); shift < 8; ++shift) {
        if (word << shift >> (64 - Bzip2Block::magic_bits) != Bzip2Block::magic) continue;
        input.skip_bits(shift);
        return true;
      }
    }
    return false;
  }

  // Decodes the block here ahead of its turn, if it is sound, and leaves the input where it was.
  bool try_block() {
    const std::uint64_t bit = input.bit_offset();
    try {
      block_.decode(input);
      decoded_end_bit_ = input.bit_offset();
      is_decoded_ = true;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::corrupt) throw;
    }
    jump_to_bit(bit);
    return is_decoded_;
  }

  void jump_to_bit(std::uint64_t bit) {
    jump(bit / 8);
    input.peek();
    input.skip_bits(bit % 8);
  }

  Bzip2Block block_;
  Coverage coverage_ = Coverage::whole_stream;
  bool has_begun_ = false;
  bool in_stream_ = false;
  bool is_decoded_ = false;  // Whether block_ already holds the block where the input stands.
  std::uint64_t decoded_end_bit_ = 0;
};

// A block is one stream.
class Bzip2Blocks final : public BlockCodec {
 public:
  explicit Bzip2Blocks(int level) : level_(level) {}

  std::size_t max_stored_bytes(std::size_t plain_bytes) const override {
    return plain_bytes + plain_bytes / 100 + 601;
  }

  std::size_t compress(std::string_view plain, std::span<char> stored) override {
    if (plain.empty()) return empty_stream.copy(stored.data(), stored.size());
    auto stored_bytes = static_cast<unsigned>(std::min<std::size_t>(stored.size(), UINT_MAX));
    if (BZ2_bzBuffToBuffCompress(stored.data(), &stored_bytes, const_cast<char*>(plain.data()),
                                 checked_block_bytes(plain.size()), level_for(plain.size()), 0,
                                 0) != BZ_OK) {
      fail_to_compress("bzip2");
    }
    return stored_bytes;
  }

  void decompress(std::string_view stored, std::span<char> plain) override {
    ViewSource source(stored, "a bzip2 block");
    decoder_.reset(source, 0);
    char surplus = 0;
    if (decoder_.read(plain) != plain.size() || decoder_.read({&surplus, 1}) != 0) {
      fail_block("bzip2");
    }
  }

  // The manual gives 400 kB and eight times the block size for compression.
  std::size_t memory_bytes(std::size_t plain_bytes) const override {
    return 400'000 + 800'000 * level_for(plain_bytes) + decoder_.memory_bytes();
  }

 private:
  // The level only sets the block size, and memory with it. Coding runs can add a quarter.
  int level_for(std::size_t plain_bytes) const {
    return static_cast<int>(std::min<std::size_t>(level_, plain_bytes / 79'000 + 1));
  }

  int level_;
  Bzip2Decoder decoder_{DecoderOptions{}};
};

// Many readers stop after one stream, so a piece is a row of blocks that each fill whole bytes.
class Bzip2Format final : public PieceFormat {
 public:
  Bzip2Format(int level, Framing /*framing*/) : level_(level), streams_(level) {}

  // A little under the block size, so that a piece seldom spills into a second, tiny block.
  std::size_t preferred_piece_bytes() const override { return level_ * 99'000; }

  // Each block is first a stream, and all but the last hold over 79,000 bytes.
  std::size_t max_stored_bytes(std::size_t plain_bytes) const override {
    return streams_.max_stored_bytes(plain_bytes) +
           plain_bytes / 79'000 * streams_.max_stored_bytes(0);
  }

  std::string header() const override { return "BZh" + std::to_string(level_); }

  std::string trailer(const PieceSummary& all_pieces) const override {
    std::string bytes;
    append_be<std::uint16_t>(bytes, bzip2_end_magic >> 32);
    append_be<std::uint32_t>(bytes, bzip2_end_magic);
    append_be<std::uint32_t>(bytes, all_pieces.plain_bytes == 0 ? 0 : all_pieces.checksum);
    return bytes;
  }

  std::optional<std::size_t> encode_whole(std::string_view plain, std::span<char> stored) override {
    return streams_.compress(plain, stored);
  }

  std::size_t memory_bytes(std::size_t plain_bytes) const override {
    return streams_.memory_bytes(plain_bytes);
  }

 private:
  PieceSummary encode_piece(std::string_view plain, std::span<char> stored) override {
    PieceSummary piece;
    while (!plain.empty()) {
      const std::string_view part = plain.substr(0, bzip2_block_prefix(plain, level_));
      plain.remove_prefix(part.size());
      const std::span<char> room = stored.subspan(piece.stored_bytes);
      PieceSummary block = unwrap_bzip2_block(room.first(streams_.compress(part, room)));
      block.plain_bytes = part.size();
      piece.append(block);
    }
    return piece;
  }

  int level_;
  Bzip2Blocks streams_;
};

std::unique_ptr<SplittableDecoder> make_splitter(const RandomSource& /*file*/,
                                                 const RangeOptions& options) {
  return std::make_unique<Bzip2Decoder>(options.decoder);
}

constexpr CodecFactories factories{.block_codec = make<Bzip2Blocks>,
                                   .decoder = make<Bzip2Decoder>,
                                   .piece_format = make<Bzip2Format>,
                                   .splitter = make_splitter,
                                   .has_magic = has_magic};

}  // namespace

extern constexpr Codec bzip2_codec{.name = "bzip2",
                                   .id = 3,
                                   .extensions = {".bz2"},
                                   .hadoop_classes = {"org.apache.hadoop.io.compress.BZip2Codec"},
                                   .levels = {.least = 1, .most = 9, .usual = 9, .fast = 1},
                                   .splittable = true,
                                   .factories = &factories};

}  // namespace spillway::codecs
