// What a codec's file provides. The registry checks arguments before it calls these.
#pragma once

#include <spillway/codec.h>

namespace spillway {

struct CodecFactories {
  std::unique_ptr<BlockCodec> (*block_codec)(int level);
};

namespace codecs {

// Throws unless the build includes `codec`.
const CodecFactories& factories_of(const Codec& codec);
// Throws unless `level` is one of the codec's.
int checked_level(const Codec& codec, int level);

template <class Interface, class Concrete, class... Arguments>
std::unique_ptr<Interface> make(Arguments... arguments) {
  return std::make_unique<Concrete>(arguments...);
}

}  // namespace codecs
}  // namespace spillway
