// The codecs' framings, our own bzip2 decoder, and the search for their blocks.
#include <bzlib.h>
#include <libdeflate.h>
#include <spillway/codec_stream.h>

#include <memory>

#include "tests/fuzz/target.h"

namespace spillway::fuzz {
namespace {

constexpr std::size_t kMostPlainBytes = 1 << 18;
const DecoderOptions kSmallWindow{.max_window_bytes = 8 << 20};

// Nothing if there is more than a fuzzer has time for.
std::optional<std::string> read_all(auto& decoder) {
  std::string plain;
  for (std::string piece(5000, '\0'); plain.size() < kMostPlainBytes;) {
    const std::size_t count = decoder.read(piece);
    plain.append(piece, 0, count);
    if (count < piece.size()) return plain;
  }
  return std::nullopt;
}

std::optional<std::string> decode(const Codec& codec, std::string_view stored) {
  ViewSource source(stored, "input");
  const std::unique_ptr<Decoder> decoder = make_decoder(codec, kSmallWindow);
  decoder->reset(source);
  return read_all(*decoder);
}

const Target framings("framings", [](std::string_view input) {
  const Codec* const codec = codec_with_id(take_byte(input) % 16);
  if (codec != nullptr && codec->is_available()) decode(*codec, input);
});

// Whatever both accept, they agree on.
const Target inflate("inflate", [](std::string_view input) {
  static libdeflate_decompressor* const peer = libdeflate_alloc_decompressor();
  static std::string theirs(kMostPlainBytes, '\0');
  std::size_t used = 0;
  std::size_t size = 0;
  std::string stream = "\x78\x9c" + std::string(input);
  const bool is_valid =
      libdeflate_deflate_decompress_ex(peer, input.data(), input.size(), theirs.data(),
                                       theirs.size(), &used, &size) == LIBDEFLATE_SUCCESS;
  if (is_valid) {
    stream.resize(2 + used);
    const std::uint32_t sum = libdeflate_adler32(1, theirs.data(), size);
    for (int shift = 24; shift >= 0; shift -= 8) stream += static_cast<char>(sum >> shift);
  }
  try {
    const std::optional<std::string> ours = decode(find_codec("deflate"), stream);
    check(!is_valid || !ours || *ours == theirs.substr(0, size), "libdeflate has other bytes");
  } catch (const Error& error) {
    check(!is_valid || std::string_view(error.what()).find("checksum") == std::string_view::npos,
          "libdeflate has another checksum");
  }
});

const Target bzip2("bzip2", [](std::string_view input) {
  const std::optional<std::string> ours = decode(find_codec("bzip2"), input);
  static std::string theirs(kMostPlainBytes, '\0');
  auto size = static_cast<unsigned>(theirs.size());
  if (ours && BZ2_bzBuffToBuffDecompress(theirs.data(), &size, const_cast<char*>(input.data()),
                                         static_cast<unsigned>(input.size()), 0, 0) == BZ_OK) {
    check(ours->starts_with(theirs.substr(0, size)), "libbz2 has other bytes");
  }
});

// If the ranges of a file pass their checker, they hold what the stream does.
const Target ranges("ranges", [](std::string_view input) {
  const Codec* const codec = codec_with_id(take_byte(input) % 16);
  const std::uint64_t step = input.size() / (1 + take_byte(input) % 4) + 1;
  if (codec == nullptr || !codec->is_available()) return;
  const MemorySource file(input);
  const auto decoder = make_range_decoder(*codec, file, {kSmallWindow});
  RangeChecker checker("input");
  std::string joined;
  for (std::uint64_t start = 0; start <= input.size(); start += step) {
    decoder->seek(start, start + step);
    const std::optional<std::string> plain = read_all(*decoder);
    if (!plain) return;
    joined += *plain;
    checker.add(decoder->summary());
  }
  checker.finish();
  check(decode(*codec, input).value_or(joined) == joined, "the ranges differ from the stream");
});

}  // namespace
}  // namespace spillway::fuzz
