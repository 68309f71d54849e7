// How a text file was saved, judged from its first bytes.
#pragma once

#include <string>
#include <string_view>

namespace spillway {

constexpr char kEndOfFileMark = '\x1a';  // Ctrl-Z, with which DOS ends a text.

// Throws Error (bad_input) if the input called `name` is in UTF-16 or UTF-32. Without a byte order
// mark that is a guess, which is made only `if_likely`.
void refuse_wide_text(std::string_view start, const std::string& name, bool if_likely);

// The byte that ends the lines: a line feed, or CR in a classic Mac file. 0 if no line ends.
char find_line_end(std::string_view start);

}  // namespace spillway
