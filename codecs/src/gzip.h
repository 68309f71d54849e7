// What gzip and BGZF share. Every BGZF file is a gzip file, and may well be named as one, so the
// two codecs read alike and differ only in what they write.
#pragma once

#include "factories.h"

namespace spillway::codecs {

std::unique_ptr<StreamDecoder> make_gzip_decoder(const DecoderOptions& options);

// Whether `head` starts with the header of a BGZF member.
bool is_bgzf(std::string_view head);
// Null unless the file starts with a BGZF member and ends with the empty one.
std::unique_ptr<SplittableDecoder> make_bgzf_splitter(const RandomSource& file,
                                                      const RangeOptions& options);

}  // namespace spillway::codecs
