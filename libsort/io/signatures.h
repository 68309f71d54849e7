// What the first bytes of an input say it is, whatever its name.
//
// Text can begin as a signature does: PAR1 is a region of the X chromosome, and x^2 starts as a
// zlib stream. So a signature that could be text counts only if binary data follows it.
#pragma once

#include <spillway/codec.h>

#include <string>

#include "libsort/base/bytes.h"

namespace spillway {

// The functions below take this many bytes as `head`, or all of a shorter input.
constexpr std::size_t kHeadBytes = 4 * kKiB;

// Null if no codec's signature is there. Hadoop's block framing has none.
const Codec* codec_by_signature(std::string_view head, char terminator = '\n');

// The signature wins, unless the two are gzip and BGZF, which are read alike.
const Codec& choose_codec(const Codec& by_signature, const Codec& by_name);

// A format whose bytes would be ruined if they were taken for lines.
struct BinaryFormat {
  std::string_view magic;
  std::string_view description;  // Such as "a Parquet file".
  std::string_view remedy;
  std::size_t magic_offset = 0;
};

// Each returns null if `head` is in no such format.
const BinaryFormat* find_container(std::string_view head, char terminator = '\n');
const BinaryFormat* find_unreadable_compression(std::string_view head, char terminator = '\n');

// The input `name` is in `format`. `raw_option` is how the user asks for its bytes all the same.
Error binary_input_error(std::string_view name, const BinaryFormat& format,
                         std::string_view raw_option);

// Throws Error (bad_input) if what `codec` has decoded from the input `name` is binary in its turn.
void refuse_binary_contents(std::string_view name, const Codec& codec, std::string_view head,
                            char terminator = '\n');

}  // namespace spillway
