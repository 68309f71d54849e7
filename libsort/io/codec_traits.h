// What a plan for memory has to know of particular codecs.
#pragma once

#include <spillway/codec.h>
#include <string>

namespace spillway {

// For spills: the codec that costs the least time, and the one that saves more space.
inline const Codec& fastest_codec() { return find_codec("lz4"); }
inline const Codec& strong_fast_codec() { return find_codec("zstd"); }

// gzip may be BGZF, and xz may have many blocks.
inline bool may_decode_in_parallel(const Codec& codec) {
  return codec.splittable || codec.name == "gzip" || codec.name == "xz";
}

// What each thread then holds, in decoders. A block of xz is three times its window.
inline std::size_t decoders_per_thread(const Codec& codec) { return codec.name == "xz" ? 4 : 1; }

// Whether its window can be more than any plan provides for unasked.
inline bool may_have_long_window(const Codec* codec) {
  return codec != nullptr && (codec->name == "zstd" || codec->name == "xz");
}

inline std::string with_article(const Codec& codec) {
  return (codec.name == "xz" ? "an " : "a ") + std::string(codec.name);
}

}  // namespace spillway
