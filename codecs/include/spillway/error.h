// The one exception type of every Spillway library. It lives with the codecs because they are the
// lowest layer.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace spillway {

enum class ErrorCode {
  invalid_argument,  // An option, a setting or a call that makes no sense.
  bad_input,         // Input that is not what the options say it is.
  corrupt,           // Stored data that is truncated or fails its checksum.
  limit,             // A documented limit was passed.
  no_space,          // A file system or a quota is full.
  no_memory,
  io,         // Any other failure of the operating system.
  user_code,  // A mapper, a reducer or the like failed, or broke its contract.
  cancelled,  // At the caller's request.
};

// The message names the file, the position, the cause and the remedy, as far as they are known.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  Error(ErrorCode code, const std::string& message, int error_number, std::string_view path)
      : std::runtime_error(message),
        code_(code),
        error_number_(error_number),
        path_(std::make_shared<std::string>(path)) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }
  // The errno of the system call that failed, or 0 if none did.
  [[nodiscard]] int error_number() const noexcept { return error_number_; }
  // The file that could not be used, or nothing. A temporary file has its directory's path.
  [[nodiscard]] std::string_view path() const noexcept {
    return path_ ? *path_ : std::string_view();
  }

  // The same failure in other words.
  [[nodiscard]] Error with_message(const std::string& message) const {
    return {code_, message, error_number_, path()};
  }

 private:
  ErrorCode code_;
  int error_number_ = 0;
  std::shared_ptr<const std::string> path_;  // Shared, so that a copy cannot throw.
};

}  // namespace spillway
