// Wording that error messages share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <spillway/error.h>

namespace spillway {

// "`action`: cause; remedy", with the code and the remedy that suit `error_number`.
Error system_failure(const std::string& action, int error_number, std::string_view path = {});
// The same, where the path follows the action.
Error path_failure(std::string_view action, std::string_view path, int error_number);

// Options that make no sense, found before any work. A command adds a pointer to --help.
class UsageError : public Error {
 public:
  explicit UsageError(const std::string& message) : Error(ErrorCode::invalid_argument, message) {}
};

// Throws Error (invalid_argument) unless `condition` holds.
inline void require(bool condition, const char* message) {
  if (!condition) [[unlikely]] {
    throw Error(ErrorCode::invalid_argument, message);
  }
}

// Messages name Settings::memory_bytes and Settings::temp_directories. This is for a front end that
// has other names for those two.
std::string rename_settings(std::string message, std::string_view memory,
                            std::string_view directories);

// Users' text, made safe for a terminal and cut to a readable length.
std::string in_quotes(std::string_view text);

// As one word of a shell's command line.
std::string shell_word(std::string_view text);

// "512 B", "1.5 KiB", "256 MiB".
std::string format_bytes(std::uint64_t bytes);
// Rounds up: "3 MiB".
std::string in_mebibytes(std::uint64_t bytes);

}  // namespace spillway
