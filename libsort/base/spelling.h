// Finds what a misspelled word was meant to be.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace spillway {

enum class Prefixes { count, do_not_count };

// "; did you mean 'X'?" if `word` is a slight misspelling of a candidate, or a prefix, else "".
std::string suggest(std::string_view word, std::span<const std::string_view> candidates,
                    Prefixes prefixes = Prefixes::count);

}  // namespace spillway
