// Finds the codec of data that does not name it, by trying to decode its start.
#pragma once

#include "libsort/formats/hadoop/ifile_index.h"

namespace spillway {

// Whether [0, end) of `file` starts with something that `codec` decodes.
bool starts_in_codec(const Codec& codec, const RandomSource& file, std::uint64_t end);

// The first codec other than `none` for which that holds, else null.
const Codec* probe_codec(const RandomSource& file, std::uint64_t end);

// An IFile does not name its codec, but its index shows whether it has one.
const Codec& detect_ifile_codec(const RandomSource& file, const IFileIndex& index);

}  // namespace spillway
