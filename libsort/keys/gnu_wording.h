// Scripts match on GNU sort's messages, so a program that stands in for it must be able to give
// them.
#pragma once

#include "libsort/base/errors.h"

namespace spillway {

// A mistake that GNU sort knows too. what() has our words for it, with the remedy.
class GnuMistake : public UsageError {
 public:
  GnuMistake(const std::string& message, const std::string& gnu_message)
      : UsageError(message), gnu_(gnu_message) {}

  // Without the leading "sort: ".
  [[nodiscard]] const char* gnu_message() const { return gnu_.what(); }

 private:
  std::runtime_error gnu_;  // Not a string, so that a copy cannot throw.
};

// These follow the locale of the environment, as GNU's messages do.

// An argument: 'text', with curly marks in a UTF-8 locale.
std::string gnu_quote(std::string_view text);
// A file's name, as a shell would read it back.
std::string gnu_quote_file(std::string_view path);
// The same, but bare where that is safe and it has no colon.
std::string gnu_file(std::string_view path);

}  // namespace spillway
