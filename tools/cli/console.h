// Unbuffered output. A failed write is known at once, so nothing is left to check at exit.
#pragma once

#include <string>
#include <string_view>

namespace spillway::cli {

// Throws an Error that names the destination as `name`.
void write_all(int descriptor, std::string_view name, std::string_view bytes);

// To standard output. Throws an Error if the write fails.
void print(std::string_view text);

// Writes "PROGRAM: message" to standard error. Allocates nothing, so it can report bad_alloc.
void report(std::string_view program, std::string_view message) noexcept;

}  // namespace spillway::cli
