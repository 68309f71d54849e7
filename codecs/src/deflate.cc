// Hadoop's DefaultCodec: DEFLATE in zlib's wrapper (RFC 1950).
#include "deflate_format.h"
#include "factories.h"
#include "inflater.h"
#include "stream_decoder.h"

namespace spillway::codecs {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view usual_header = "\x78\x9c";

std::uint32_t adler32(std::uint32_t adler, std::string_view bytes) {
  return libdeflate_adler32(adler, bytes.data(), bytes.size());
}

// Whether `head` starts with a zlib header, as far as it goes.
bool may_be_zlib(std::string_view head) {
  if (!head.empty() && (head[0] & 0x8f) != 0x08) return false;
  return head.size() < 2 || load_be<std::uint16_t>(head.data()) % 31 == 0;
}

class ZlibDecoder final : public StreamDecoder {
 public:
  using StreamDecoder::StreamDecoder;

  std::size_t memory_bytes() const override {
    return Inflater::memory_bytes + 2 * Input::overhead_bytes;
  }

 private:
  void restart() override { has_begun_ = in_stream_ = false; }

  bool step(std::span<char>& room) override {
    if (!in_stream_) {
      if (has_begun_ && input.at_end()) return false;
      begin_stream();
    }
    const std::string_view plain = inflater_.inflate(input, room);
    adler_ = adler32(adler_, plain);
    stream_.plain_bytes += plain.size();
    if (inflater_.finished()) end_stream();
    deliver(plain, room);
    return true;
  }

  void begin_stream() {
    stream_ = {.offset = input.offset()};
    if (!may_be_zlib(input.peek(2))) input.fail_no_stream("zlib", has_begun_);
    const unsigned header = input.take_be<std::uint16_t>();
    if (header & 0x20) input.fail("the zlib stream needs a preset dictionary");
    inflater_.restart();
    adler_ = 1;
    has_begun_ = in_stream_ = true;
  }

  void end_stream() {
    if (input.take_be<std::uint32_t>() != adler_) input.fail("the zlib stream fails its checksum");
    end_block(stream_.offset, stream_.plain_bytes);
    in_stream_ = false;
  }

  Inflater inflater_;
  StoredBlock stream_;
  std::uint32_t adler_ = 1;
  bool has_begun_ = false;
  bool in_stream_ = false;
};

class ZlibFormat final : public DeflateFormat {
 public:
  ZlibFormat(int level, Framing /*framing*/) : DeflateFormat(level) {}

  std::string header() const override { return std::string(usual_header); }

 private:
  PieceSummary summarize(std::string_view plain) const override {
    return {.plain_bytes = plain.size(),
            .checksum = adler32(1, plain),
            .checksum_kind = PieceSummary::ChecksumKind::adler32};
  }

  std::string wrapper_trailer(const PieceSummary& all_pieces) const override {
    std::string bytes;
    append_be<std::uint32_t>(bytes, all_pieces.checksum);
    return bytes;
  }
};

// Only the headers that zlib writes by default: the general rule would match much plain text.
bool has_magic(std::string_view head) {
  return head.size() >= 2 && head[0] == '\x78' &&
         "\x01\x5e\x9c\xda"sv.find(head[1]) != std::string_view::npos;
}

constexpr CodecFactories factories{.block_codec = make<DeflateBlocks>,
                                   .decoder = make<ZlibDecoder>,
                                   .piece_format = make<ZlibFormat>,
                                   .has_magic = has_magic};

}  // namespace

extern constexpr Codec deflate_codec{
    .name = "deflate",
    .id = 1,
    .extensions = {".deflate", ".zz"},
    .hadoop_classes = {"org.apache.hadoop.io.compress.DefaultCodec",
                       "org.apache.hadoop.io.compress.DeflateCodec"},
    .levels = deflate_levels,
    .factories = &factories};

}  // namespace spillway::codecs
