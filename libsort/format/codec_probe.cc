#include "libsort/format/codec_probe.h"

#include "libsort/io/byte_sources.h"

namespace spillway {

bool starts_in_codec(const Codec& codec, const RandomSource& file, std::uint64_t end) {
  SliceSource source(file, 0, end);
  const std::unique_ptr<Decoder> decoder = make_decoder(codec);
  decoder->reset(source);
  std::array<char, 4096> plain;
  try {
    return decoder->read(plain) > 0;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::corrupt && error.code() != ErrorCode::limit) throw;
    return false;
  }
}

const Codec* probe_codec(const RandomSource& file, std::uint64_t end) {
  for (const Codec* codec : all_codecs()) {
    if (codec->id != 0 && codec->is_available() && starts_in_codec(*codec, file, end)) return codec;
  }
  return nullptr;
}

}  // namespace spillway
