// The one exception type of every Spillway library. It lives with the codecs because they are the
// lowest layer.
#pragma once

#include <stdexcept>
#include <string>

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

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace spillway
