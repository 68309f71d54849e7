// What a codec's file provides. Arguments are checked before these are called.
#pragma once

#include <spillway/codec_split.h>

namespace spillway {
namespace codecs {
class PieceFormat;
class SplittableDecoder;
class StreamDecoder;
}  // namespace codecs

struct CodecFactories {
  std::unique_ptr<BlockCodec> (*block_codec)(int level);
  std::unique_ptr<codecs::StreamDecoder> (*decoder)(const DecoderOptions&);
  std::unique_ptr<codecs::PieceFormat> (*piece_format)(int level, Framing);
  // Optional. Returns null for a file that cannot be split.
  std::unique_ptr<codecs::SplittableDecoder> (*splitter)(const RandomSource&, const RangeOptions&);
  // Optional.
  bool (*has_magic)(std::string_view head);
  // Optional.
  std::uint64_t (*largest_window_bytes)(ByteSource&);
};

namespace codecs {

// Throws unless `codec` is available.
const CodecFactories& factories_of(const Codec& codec);
// Throws unless `level` is one of the codec's.
int checked_level(const Codec& codec, int level);

// Fits any factory above whose arguments are those of a constructor.
template <class Concrete, class Interface, class... Arguments>
std::unique_ptr<Interface> make(Arguments... arguments) {
  return std::make_unique<Concrete>(arguments...);
}

}  // namespace codecs
}  // namespace spillway
