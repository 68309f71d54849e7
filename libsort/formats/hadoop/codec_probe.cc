#include "libsort/formats/hadoop/codec_probe.h"

#include "libsort/formats/hadoop/java_bytes.h"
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

const Codec& detect_ifile_codec(const RandomSource& file, const IFileIndex& index) {
  const Codec* const codec = probe_codec(file, index[0].stored_bytes - kIFileCrcBytes);
  if (codec != nullptr) return *codec;
  const auto is_plain = [](const IFileSegment& segment) {
    return segment.stored_bytes == segment.plain_bytes + kIFileCrcBytes;
  };
  if (std::all_of(index.begin(), index.end(), is_plain)) return find_codec("none");
  std::array<char, 32> head;
  if (const Codec* const by_magic = guess_codec({head.data(), SliceSource(file).read(head)})) {
    return *by_magic;
  }
  throw damaged_data(file.name(), 0, "it is compressed, but no codec reads its first segment");
}

}  // namespace spillway
