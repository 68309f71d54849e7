// String helpers for messages and manuals.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spillway::cli {

constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

std::string concat(std::initializer_list<std::string_view> pieces);
std::string join(std::span<const std::string_view> pieces, std::string_view separator);
// The pieces of `text` between separators, without the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separator);
// Puts `escape` before each byte of `text` that is in `special`.
std::string escape_with(std::string_view escape, std::string_view special, std::string_view text);

}  // namespace spillway::cli
