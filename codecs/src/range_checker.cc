#include <spillway/codec_split.h>

#include <algorithm>
#include <bit>

#include "failure.h"

namespace spillway {

void RangeChecker::add(const RangeSummary& range) {
  if (range.first_bit == range.next_bit) return;
  if (range.first_bit != next_bit_) {
    codecs::fail_at(file_name_, std::min(range.first_bit, next_bit_) / 8,
                    "two ranges disagree on where a block begins; the file is damaged, or its "
                    "index is stale");
  }
  if (range.demanded_crc && *range.demanded_crc != crc_) {
    codecs::fail_at(file_name_, range.first_bit / 8,
                    "the bzip2 stream that holds this offset fails its combined checksum");
  }
  crc_ = range.demanded_crc ? 0 : std::rotl(crc_, static_cast<int>(range.crc_rotation));
  crc_ ^= range.crc;
  next_bit_ = range.next_bit;
}

void RangeChecker::finish() const {
  if (next_bit_ != RangeSummary::end_of_file) {
    codecs::fail_at(file_name_, next_bit_ / 8, "no range decoded the block that begins here");
  }
}

}  // namespace spillway
