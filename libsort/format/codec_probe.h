// Finds the codec of data that does not name it, by trying to decode its start.
#pragma once

#include <spillway/codec_split.h>

namespace spillway {

// Whether [0, end) of `file` starts with something that `codec` decodes.
bool starts_in_codec(const Codec& codec, const RandomSource& file, std::uint64_t end);

// The first codec other than `none` for which that holds, else null.
const Codec* probe_codec(const RandomSource& file, std::uint64_t end);

}  // namespace spillway
