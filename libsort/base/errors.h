// Wording that error messages share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <spillway/error.h>

namespace spillway {

// "`action`: cause; remedy", with the code and the remedy that suit `error_number`.
Error system_failure(const std::string& action, int error_number);

// Users' text, made safe for a terminal and cut to a readable length.
std::string in_quotes(std::string_view text);

// As one word of a shell's command line.
std::string shell_word(std::string_view text);

// "512 B", "1.5 KiB", "256 MiB".
std::string format_bytes(std::uint64_t bytes);
// Rounds up: "3 MiB".
std::string in_mebibytes(std::uint64_t bytes);

}  // namespace spillway
