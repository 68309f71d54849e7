// gzip (RFC 1952). Many readers stop after one member, so the pieces join into one.
#include "gzip.h"

#include "deflate_format.h"
#include "inflater.h"
#include "stream_decoder.h"

namespace spillway::codecs {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view magic = "\x1f\x8b\x08";
// No name and no time, from an unknown system.
constexpr std::string_view bare_header = "\x1f\x8b\x08\0\0\0\0\0\0\xff"sv;

constexpr unsigned has_header_crc = 0x02;
constexpr unsigned has_extra_field = 0x04;
constexpr unsigned has_name = 0x08;
constexpr unsigned has_comment = 0x10;
constexpr unsigned reserved_flags = 0xe0;

class GzipDecoder final : public StreamDecoder {
 public:
  using StreamDecoder::StreamDecoder;

  std::size_t memory_bytes() const override {
    return Inflater::memory_bytes + 2 * Input::overhead_bytes + 2 * most_member_bytes;
  }

 private:
  void restart() override { has_begun_ = in_member_ = false; }

  bool step(std::span<char>& room) override {
    if (!in_member_) {
      if (has_begun_ && !input.has_another_stream()) {
        if (is_bgzf_ && member_.plain_bytes > 0) {
          input.fail(
              "the BGZF end-of-file marker is missing, so the data is probably truncated; "
              "if it is whole, append the output of `bgzip </dev/null`");
        }
        return false;
      }
      if (decode_bgzf_member(room)) return true;
      begin_member();
    }
    const std::string_view plain = inflater_.inflate(input, room);
    checksum(plain);
    member_.plain_bytes += plain.size();
    if (inflater_.finished()) end_member();
    deliver(plain, room);
    return true;
  }

  // A BGZF member states its size, so libdeflate can take it whole, which is faster. If that fails,
  // nothing is consumed, and the inflater finds out what is wrong.
  bool decode_bgzf_member(std::span<char>& room) {
    const std::size_t size = bgzf_member_bytes(input.peek(32));
    const std::string_view member = input.peek(size).substr(0, size);
    if (size == 0 || member.size() < size) return false;
    const std::size_t plain_bytes = load_le<std::uint32_t>(&member[size - 4]);
    const std::span<char> plain = space_for(std::min(plain_bytes, most_member_bytes), room);
    if (!whole_members_.try_decompress(member, plain)) return false;
    member_ = {.offset = input.offset(), .plain_bytes = plain_bytes};
    input.skip(size);
    end_block(member_.offset, plain_bytes);
    has_begun_ = is_bgzf_ = true;
    deliver(plain, room);
    return true;
  }

  void begin_member() {
    member_ = {.offset = input.offset()};
    if (!input.may_start_with(magic)) input.fail_no_stream("gzip", has_begun_);
    is_bgzf_ = is_bgzf(input.peek(32));
    crc_ = 0;
    const unsigned flags = static_cast<std::uint8_t>(checksum(input.take(10))[3]);
    if (flags & reserved_flags) input.fail("the gzip header has unknown flags");
    if (flags & has_extra_field) {
      checksum(input.take(load_le<std::uint16_t>(checksum(input.take(2)).data())));
    }
    if (flags & has_name) skip_string();
    if (flags & has_comment) skip_string();
    if (flags & has_header_crc && input.take_le<std::uint16_t>() != (crc_ & 0xffff)) {
      input.fail("the gzip header fails its checksum");
    }
    crc_ = 0;
    inflater_.restart();
    has_begun_ = in_member_ = true;
  }

  void end_member() {
    if (input.take_le<std::uint32_t>() != crc_) input.fail("a gzip member fails its checksum");
    if (input.take_le<std::uint32_t>() != static_cast<std::uint32_t>(member_.plain_bytes)) {
      input.fail("a gzip member has the wrong length");
    }
    end_block(member_.offset, member_.plain_bytes);
    in_member_ = false;
  }

  void skip_string() {
    while (checksum(input.take(1))[0] != '\0') {
    }
  }

  // Adds `bytes` to the running CRC and passes them on.
  std::string_view checksum(std::string_view bytes) {
    crc_ = libdeflate_crc32(crc_, bytes.data(), bytes.size());
    return bytes;
  }

  Inflater inflater_;
  GzipMembers whole_members_{deflate_levels.fast};
  StoredBlock member_;
  std::uint32_t crc_ = 0;
  bool has_begun_ = false;
  bool in_member_ = false;
  bool is_bgzf_ = false;
};

class GzipFormat final : public DeflateFormat {
 public:
  GzipFormat(int level, Framing /*framing*/) : DeflateFormat(level) {}

  std::string header() const override { return std::string(bare_header); }

 private:
  PieceSummary summarize(std::string_view plain) const override {
    return {.plain_bytes = plain.size(),
            .checksum = libdeflate_crc32(0, plain.data(), plain.size()),
            .checksum_kind = PieceSummary::ChecksumKind::crc32};
  }

  std::string wrapper_trailer(const PieceSummary& all_pieces) const override {
    std::string bytes;
    append_le<std::uint32_t>(bytes, all_pieces.checksum);
    append_le<std::uint32_t>(bytes, all_pieces.plain_bytes);
    return bytes;
  }
};

// Other data can begin with the same three bytes. It is taken for such if neither the extra flags
// nor the system have a value that RFC 1952 defines.
bool has_magic(std::string_view head) {
  if (!head.starts_with(magic) || is_bgzf(head)) return false;
  if (head.size() < bare_header.size()) return true;
  const auto extra_flags = static_cast<unsigned char>(head[8]);
  const auto system = static_cast<unsigned char>(head[9]);
  return extra_flags == 0 || extra_flags == 2 || extra_flags == 4 || system <= 13 || system == 255;
}

constexpr CodecFactories factories{.block_codec = make<DeflateBlocks>,
                                   .decoder = make_gzip_decoder,
                                   .piece_format = make<GzipFormat>,
                                   .splitter = make_bgzf_splitter,
                                   .has_magic = has_magic};

}  // namespace

std::unique_ptr<StreamDecoder> make_gzip_decoder(const DecoderOptions& options) {
  return std::make_unique<GzipDecoder>(options);
}

extern constexpr Codec gzip_codec{.name = "gzip",
                                  .id = 2,
                                  .extensions = {".gz"},
                                  .hadoop_classes = {"org.apache.hadoop.io.compress.GzipCodec"},
                                  .levels = deflate_levels,
                                  .factories = &factories};

}  // namespace spillway::codecs
