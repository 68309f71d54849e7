// What gzip and BGZF share. Every BGZF file is a gzip file, and may well be named as one, so the
// two codecs read alike and differ only in what they write.
#pragma once

#include "factories.h"

namespace spillway::codecs {

std::unique_ptr<StreamDecoder> make_gzip_decoder(const DecoderOptions& options);

// Whether `head` starts with the header of a BGZF member.
bool is_bgzf(std::string_view head);
// The size of that member, or 0 if it is not BGZF.
std::size_t bgzf_member_bytes(std::string_view head);
constexpr std::size_t most_member_bytes = 64 << 10;

// Null unless the file starts with a BGZF member and ends with the empty one.
std::unique_ptr<SplittableDecoder> make_bgzf_splitter(const RandomSource& file,
                                                      const RangeOptions& options);

}  // namespace spillway::codecs
