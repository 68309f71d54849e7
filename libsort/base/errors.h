// Wording that error messages share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <spillway/error.h>

namespace spillway {

// "`action`: cause; remedy", with the code and the remedy that suit `error_number`.
Error system_failure(const std::string& action, int error_number, std::string_view path = {},
                     FileAccess access = FileAccess::other);
// The same, where the path follows the action.
Error path_failure(std::string_view action, std::string_view path, int error_number,
                   FileAccess access = FileAccess::other);
inline Error read_failure(std::string_view path, int error_number) {
  return path_failure("cannot read", path, error_number, FileAccess::read);
}
inline Error write_failure(std::string_view path, int error_number) {
  return path_failure("cannot write", path, error_number, FileAccess::write);
}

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

constexpr SettingNames kOptionNames = {"-S", "-T"};

// "memory budget (-S)", or whatever the front end calls it.
inline std::string memory_budget() { return std::string("memory budget (") + kMemorySetting + ")"; }

// Users' text, made safe for a terminal and cut to a readable length.
std::string in_quotes(std::string_view text);

// As one word of a shell's command line.
std::string shell_word(std::string_view text);

// "512 B", "1.5 KiB", "256 MiB".
std::string format_bytes(std::uint64_t bytes);
// Rounds up: "3 MiB".
std::string in_mebibytes(std::uint64_t bytes);

}  // namespace spillway
