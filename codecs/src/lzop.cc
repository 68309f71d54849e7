// The format of the lzop tool: a header, blocks of LZO1X behind their lengths and checksums, and a
// length of 0. Blocks have no magic, so a range finds its own by an index or by walking lengths.
#include <libdeflate.h>

#include <array>

#include "factories.h"
#include "lzo_blocks.h"
#include "piece_format.h"
#include "splittable_decoder.h"

namespace spillway {
namespace codecs {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view magic = "\x89LZO\0\r\n\x1a\n"sv;
constexpr std::size_t most_block_bytes = 64 << 20;
constexpr unsigned long_header_version = 0x0940;

constexpr std::uint32_t plain_adler_flag = 0x1;
constexpr std::uint32_t stored_adler_flag = 0x2;
constexpr std::uint32_t extra_field_flag = 0x40;
constexpr std::uint32_t plain_crc_flag = 0x100;
constexpr std::uint32_t stored_crc_flag = 0x200;
constexpr std::uint32_t multipart_flag = 0x400;
constexpr std::uint32_t filter_flag = 0x800;
constexpr std::uint32_t header_crc_flag = 0x1000;

std::uint32_t adler32(std::string_view bytes) {
  return libdeflate_adler32(1, bytes.data(), bytes.size());
}

std::uint32_t crc32(std::string_view bytes) {
  return libdeflate_crc32(0, bytes.data(), bytes.size());
}

bool has_magic(std::string_view head) { return head.starts_with(magic); }

// Consumes a file header and returns its flags.
std::uint32_t read_file_header(Input& input, bool follows_one = false) {
  constexpr std::size_t most_header_bytes = 300;
  const std::string_view head = input.peek(most_header_bytes);
  if (!input.may_start_with(magic)) input.fail_no_stream("lzop", follows_one);
  input.skip(magic.size());
  const std::uint64_t start = input.offset();
  const bool is_long = input.take_be<std::uint16_t>() >= long_header_version;
  input.skip(is_long ? 4 : 2);  // The library's version, and the version needed.
  const unsigned method = input.take_byte();
  input.skip(is_long ? 1 : 0);  // The level.
  const auto flags = input.take_be<std::uint32_t>();
  if (method < 1 || method > 3 || flags & (multipart_flag | filter_flag)) {
    input.fail("the lzop header asks for a filter, several parts or a method other than LZO1X");
  }
  input.skip(is_long ? 12 : 8);   // The mode and the time.
  input.skip(input.take_byte());  // The name.
  const std::string_view fields = head.substr(magic.size(), input.offset() - start);
  const std::uint32_t checksum = flags & header_crc_flag ? crc32(fields) : adler32(fields);
  if (input.take_be<std::uint32_t>() != checksum) input.fail("the lzop header fails its checksum");
  if (flags & extra_field_flag) input.skip(input.take_be<std::uint32_t>() + std::uint64_t{4});
  return flags;
}

struct Checksums {
  std::optional<std::uint32_t> adler;
  std::optional<std::uint32_t> crc;

  void read(Input& input, bool has_adler, bool has_crc) {
    if (has_adler) adler = input.take_be<std::uint32_t>();
    if (has_crc) crc = input.take_be<std::uint32_t>();
  }

  [[nodiscard]] bool hold_for(std::string_view bytes) const {
    return (!adler || *adler == adler32(bytes)) && (!crc || *crc == crc32(bytes));
  }
};

struct BlockHeader {
  std::uint64_t offset;
  std::size_t plain_bytes;
  std::size_t stored_bytes;
  Checksums plain;
  Checksums stored;

  BlockHeader(Input& input, std::uint32_t flags)
      : offset(input.offset()),
        plain_bytes(input.take_be<std::uint32_t>()),
        stored_bytes(input.take_be<std::uint32_t>()) {
    if (plain_bytes > most_block_bytes || stored_bytes > plain_bytes ||
        plain_bytes > 256 * stored_bytes) {
      fail_at(input.name(), offset,
              "an lzop block's length is impossible; the file is damaged, or its index is stale");
    }
    plain.read(input, flags & plain_adler_flag, flags & plain_crc_flag);
    if (shrank()) stored.read(input, flags & stored_adler_flag, flags & stored_crc_flag);
  }

  [[nodiscard]] bool shrank() const { return stored_bytes < plain_bytes; }
};

// Consumes the length of 0 that ends a file, if it comes next.
bool take_end(Input& input) {
  const std::string_view length = input.peek(4).substr(0, 4);
  if (length.size() < 4) input.fail_truncated();
  if (length != "\0\0\0\0"sv) return false;
  input.skip(4);
  return true;
}

class LzopDecoder final : public SplittableDecoder {
 public:
  explicit LzopDecoder(const DecoderOptions& options, const RandomSource* index = nullptr)
      : SplittableDecoder(options), index_(index) {}

  std::size_t memory_bytes() const override { return whole_block_memory_bytes(); }

 private:
  struct Landmark {
    std::uint64_t offset = 0;
    std::uint32_t flags = 0;
  };

  void restart_format() override { has_begun_ = in_file_ = false; }

  bool find_block() override {
    while (!in_file_ || take_end(input)) {
      in_file_ = false;
      if (has_begun_ && !input.has_another_stream()) return false;
      flags_ = read_file_header(input, has_begun_);
      has_begun_ = in_file_ = true;
    }
    return true;
  }

  void decode_block(std::span<char>& room) override {
    const BlockHeader block(input, flags_);
    require_window(block.plain_bytes);
    const std::string_view stored = input.take(block.stored_bytes);
    std::string_view plain = stored;
    bool sound = block.stored.hold_for(stored);
    if (sound && block.shrank()) {
      const std::span<char> space = space_for(block.plain_bytes, room);
      sound = LzoBlocks::expand(stored, space) == space.size();
      plain = {space.data(), space.size()};
    }
    if (!sound || !block.plain.hold_for(plain)) {
      fail_at(input.name(), block.offset, "an lzop block is damaged");
    }
    deliver(plain, room);
    end_block(block.offset, plain.size());
  }

  bool find_block_from(std::uint64_t start, std::uint64_t /*end*/) override {
    Landmark from{input.offset(), flags_};
    if (index_ != nullptr) from.offset = last_indexed_before(start, from.offset);
    if (walked_.offset > from.offset && walked_.offset < start) from = walked_;
    jump(from.offset);
    flags_ = from.flags;
    while (input.offset() < start) {
      const BlockHeader block(input, flags_);
      walked_ = {block.offset, flags_};
      jump(std::min(input.offset() + block.stored_bytes, file().size()));
      if (!find_block()) return false;
    }
    return true;
  }

  std::uint64_t last_indexed_before(std::uint64_t start, std::uint64_t first_block) const {
    const auto entry = [&](std::uint64_t number) {
      std::array<char, 8> bytes;
      index_->read_at(number * bytes.size(), bytes);
      return load_be<std::uint64_t>(bytes.data());
    };
    std::uint64_t low = 0;
    std::uint64_t high = index_->size() / 8;
    if (index_->size() % 8 != 0 ||
        (high > 0 && (entry(0) != first_block || entry(high - 1) >= file().size()))) {
      fail_at(index_->name(), 0,
              "this is not the index of " + std::string(file().name()) + "; remove or rebuild it");
    }
    if (high == 0) return first_block;
    while (high - low > 1) {
      const std::uint64_t middle = low + (high - low) / 2;
      (entry(middle) < start ? low : high) = middle;
    }
    return entry(low);
  }

  const RandomSource* index_;
  Landmark walked_;  // Kept between ranges, so that ascending ones walk the file only once.
  std::uint32_t flags_ = 0;
  bool has_begun_ = false;
  bool in_file_ = false;
};

class LzopFormat final : public BlockedFormat {
 public:
  LzopFormat(int level, Framing /*framing*/)
      : BlockedFormat(std::make_unique<LzoBlocks>(level), LzoBlocks::hadoop_block_bytes,
                      block_header_bytes),
        level_(level) {}

  std::string header() const override {
    std::string fields = "\x10\x10\x20\xa0\x09\x40";  // The versions that Hadoop writes.
    fields += level_ < LzoLibrary::least_thorough_level ? '\1' : '\3';  // The method.
    fields += static_cast<char>(level_);
    append_be<std::uint32_t>(fields, plain_adler_flag);
    append_be<std::uint32_t>(fields, 0100644);
    fields.append(9, '\0');  // No time and no name, so that equal data gives equal files.
    append_be<std::uint32_t>(fields, adler32(fields));
    return std::string(magic) + fields;
  }

  std::string trailer(const PieceSummary& /*all_pieces*/) const override {
    return std::string(4, '\0');
  }

 private:
  static constexpr std::size_t block_header_bytes = 12;

  std::size_t encode_block(std::string_view plain, std::span<char> stored) override {
    const std::span<char> data = stored.subspan(block_header_bytes);
    std::size_t stored_bytes = blocks().compress(plain, data);
    if (stored_bytes >= plain.size()) stored_bytes = plain.copy(data.data(), plain.size());
    store_be<std::uint32_t>(&stored[0], plain.size());
    store_be<std::uint32_t>(&stored[4], stored_bytes);
    store_be<std::uint32_t>(&stored[8], adler32(plain));
    return block_header_bytes + stored_bytes;
  }

  int level_;
};

std::unique_ptr<SplittableDecoder> make_splitter(const RandomSource& /*file*/,
                                                 const RangeOptions& options) {
  return std::make_unique<LzopDecoder>(options.decoder, options.lzop_index);
}

constexpr CodecFactories factories{.block_codec = make<LzoBlocks>,
                                   .decoder = make<LzopDecoder>,
                                   .piece_format = make<LzopFormat>,
                                   .splitter = make_splitter,
                                   .has_magic = has_magic};

}  // namespace

constinit Codec lzop_codec{.name = "lzop",
                           .id = 8,
                           .extensions = {".lzo"},
                           .hadoop_classes = {"com.hadoop.compression.lzo.LzopCodec"},
                           .levels = {.least = 1, .most = 9, .usual = 3, .fast = 1},
                           .splittable = true};

void enable_lzop() { lzop_codec.factories = &factories; }

}  // namespace codecs

// Like Hadoop's, it stops at the end of the first of several concatenated files: an entry does not
// say which header governs its block.
std::string build_lzop_index(const RandomSource& file) {
  using namespace codecs;
  factories_of(lzop_codec);
  std::string index;
  FileCursor cursor(file, 0);
  Input input;
  input.reset(cursor, 0);
  for (const std::uint32_t flags = read_file_header(input); !take_end(input);) {
    const BlockHeader block(input, flags);
    append_be<std::uint64_t>(index, block.offset);
    const std::uint64_t next = std::min(input.offset() + block.stored_bytes, file.size());
    cursor = FileCursor(file, next);
    input.reset(cursor, next);
  }
  return index;
}

}  // namespace spillway
