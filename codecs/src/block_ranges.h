// Range decoders that can read on past their range, as the one that finishes a record must.
#pragma once

#include <spillway/codec_split.h>

namespace spillway::codecs {

class BlockRanges : public RangeDecoder {
 public:
  // Once the range is used up, lets read() go on to the end of the file. Spoils summary().
  virtual void lift_end() = 0;
};

std::unique_ptr<BlockRanges> make_block_ranges(const Codec& codec, const RandomSource& file,
                                               const RangeOptions& options);

inline bool owns_file_start(const RandomSource& file, std::uint64_t start, std::uint64_t end) {
  return start == 0 && (end > 0 || file.size() == 0);
}

}  // namespace spillway::codecs
