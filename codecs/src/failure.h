// Failures that every codec shares.
#pragma once

#include <spillway/error.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace spillway::codecs {

// "cannot decode NAME at offset OFFSET: CAUSE"
std::string describe_failure(std::string_view name, std::uint64_t offset, std::string_view cause);
// Throws that as Error (corrupt).
[[noreturn]] void fail_at(std::string_view name, std::uint64_t offset, std::string_view cause);
[[noreturn]] void fail_block(std::string_view codec);
[[noreturn]] void fail_no_memory();
// For a compressor that refuses although it was given all the room it asked for.
[[noreturn]] void fail_to_compress(std::string_view codec);

// Several libraries count in `int`. Throws Error (limit) above 1 GiB.
int checked_block_bytes(std::size_t bytes);

}  // namespace spillway::codecs
