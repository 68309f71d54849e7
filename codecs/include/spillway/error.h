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

// What a front end calls the two settings that remedies name.
struct SettingNames {
  std::string_view memory = "Settings::memory_bytes";
  std::string_view directories = "Settings::temp_directories";
};

// In the text given to an Error, these stand for those names. Users' text cannot hold them, since
// it is quoted with its control characters escaped.
constexpr char kMemorySetting = '\x01';
constexpr char kDirectoriesSetting = '\x02';

inline std::string name_settings(std::string_view text, const SettingNames& names) {
  std::string message;
  for (const char& byte : text) {
    message += byte == kMemorySetting        ? names.memory
               : byte == kDirectoriesSetting ? names.directories
                                             : std::string_view(&byte, 1);
  }
  return message;
}

// What was being done to a file when a system call failed.
enum class FileAccess { other, read, write, create_temporary, write_temporary };

// The message names the file, the position, the cause and the remedy, as far as they are known.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& text) : Error(code, text, 0, {}) {}
  Error(ErrorCode code, const std::string& text, int error_number, std::string_view path,
        FileAccess access = FileAccess::other)
      : std::runtime_error(name_settings(text, {})),
        code_(code),
        error_number_(error_number),
        access_(access),
        texts_(std::make_shared<Texts>(Texts{text, std::string(path)})) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }
  // The errno of the system call that failed, or 0 if none did.
  [[nodiscard]] int error_number() const noexcept { return error_number_; }
  // The file that could not be used, or nothing. A temporary file has its directory's path.
  [[nodiscard]] std::string_view path() const noexcept { return texts_->path; }
  [[nodiscard]] FileAccess access() const noexcept { return access_; }

  // As what(), for a front end that has its own names for the settings.
  [[nodiscard]] std::string message(const SettingNames& names) const {
    return name_settings(texts_->text, names);
  }

  // The same failure in other words, after its place, or before a further remedy.
  [[nodiscard]] Error with_message(const std::string& text) const {
    return {code_, text, error_number_, path(), access_};
  }
  [[nodiscard]] Error with_prefix(const std::string& text) const {
    return with_message(text + texts_->text);
  }
  [[nodiscard]] Error with_suffix(const std::string& text) const {
    return with_message(texts_->text + text);
  }

 private:
  struct Texts {
    std::string text;
    std::string path;
  };

  ErrorCode code_;
  int error_number_;
  FileAccess access_;
  std::shared_ptr<const Texts> texts_;  // Shared, so that a copy cannot throw.
};

}  // namespace spillway
