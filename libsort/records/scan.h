// Searches for bytes 64 at a time, with the widest vectors that this processor has.
// Both functions read into the slack.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace spillway {

// find_bytes() stops when fewer places than this are left.
constexpr std::size_t kScanMargin = 68;

// Searches from `position` for `a` and `b`, and advances it. Writes the offset just past each match
// to `ends`, and returns their number.
std::size_t find_bytes(std::string_view bytes, std::size_t& position, char a, char b,
                       std::span<std::uint32_t> ends);

std::size_t count_byte(std::string_view bytes, char wanted);

}  // namespace spillway
