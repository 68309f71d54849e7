#include <spillway/codec_split.h>

#include <algorithm>
#include <bit>

#include "failure.h"

namespace spillway {

RangeSummary RangeChecker::join(const RangeSummary& first, const RangeSummary& second) const {
  if (second.first_bit == second.next_bit) return first;
  if (first.first_bit == first.next_bit && !first.demanded_crc) return second;
  if (second.first_bit != first.next_bit) {
    codecs::fail_at(file_name_, std::min(second.first_bit, first.next_bit) / 8,
                    "two ranges disagree on where a block begins; the file is damaged, or its "
                    "index is stale");
  }
  RangeSummary both{first.first_bit, second.next_bit, first.demanded_crc, 0, second.crc};
  if (!second.demanded_crc) {
    both.crc_rotation = (first.crc_rotation + second.crc_rotation) % 32;
    both.crc ^= std::rotl(first.crc, static_cast<int>(second.crc_rotation));
  } else if (!first.demanded_crc) {
    both.demanded_crc =
        std::rotr(*second.demanded_crc ^ first.crc, static_cast<int>(first.crc_rotation));
  } else if (*second.demanded_crc != first.crc) {
    codecs::fail_at(file_name_, second.first_bit / 8,
                    "the bzip2 stream that holds this offset fails its combined checksum");
  }
  return both;
}

// Nothing precedes the file, so the ranges so far are like one that has ended a stream.
void RangeChecker::add(const RangeSummary& range) {
  const RangeSummary all = join({.next_bit = next_bit_, .demanded_crc = 0, .crc = crc_}, range);
  next_bit_ = all.next_bit;
  crc_ = all.crc;
}

void RangeChecker::finish() const {
  if (next_bit_ != RangeSummary::end_of_file) {
    codecs::fail_at(file_name_, next_bit_ / 8, "no range decoded the block that begins here");
  }
}

}  // namespace spillway
