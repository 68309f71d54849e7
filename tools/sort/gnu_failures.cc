#include "tools/sort/gnu_failures.h"

#include <filesystem>

#include "libsort/keys/gnu_wording.h"
#include "tools/cli/text.h"

namespace spillway::cli {
namespace {

// Whether opening a file can fail so, as opposed to reading or writing it.
bool arises_on_opening(int number) {
  return number != EBADF && number != EDQUOT && number != EFBIG && number != EIO &&
         number != ENOSPC && number != EPIPE;
}

// GNU sort meets a failure to write so little only when it flushes its buffer.
bool fits_in_one_buffer(const std::vector<std::string>& inputs) {
  std::uint64_t bytes = 0;
  for (const std::string& input : inputs) {
    std::error_code unknown;
    bytes += std::filesystem::file_size(input == "-" ? "/dev/stdin" : input, unknown);
    if (unknown) return false;
  }
  return bytes < 4096;
}

std::string failed_to_read(std::string_view path, int number, const SortArguments& arguments) {
  const bool is_open = number == EISDIR || !arises_on_opening(number);
  const bool is_salt = path == arguments.options.random_source;
  if (is_salt && is_open) return gnu_quote(path) + ": read error";
  return concat({number == EBADF                   ? "stat failed"
                 : is_open                         ? "read failed"
                 : is_salt || arguments.check != 0 ? "open failed"
                                                   : "cannot read",
                 ": ", gnu_file(path)});
}

}  // namespace

std::optional<std::string> in_gnu_words(const Error& error, const SortArguments& arguments) {
  if (const auto* mistake = dynamic_cast<const GnuMistake*>(&error)) return mistake->gnu_message();
  const int number = error.error_number();
  if (number == 0) return std::nullopt;
  const std::string cause = ": " + std::generic_category().message(number);
  switch (error.access()) {
    case FileAccess::other:
      return std::nullopt;
    case FileAccess::create_temporary:
      return "cannot create temporary file in " + gnu_quote_file(error.path()) + cause;
    case FileAccess::write_temporary:
      return "write failed: " + gnu_file(error.path()) + cause;
    case FileAccess::read: {
      const bool is_standard_input =
          error.path().empty() && std::ranges::count(arguments.options.inputs, "") == 0;
      return failed_to_read(is_standard_input ? "-" : error.path(), number, arguments) + cause;
    }
    case FileAccess::write:
      break;
  }
  const std::string output = gnu_file(arguments.options.output.value_or("standard output"));
  if (arises_on_opening(number)) return "open failed: " + output + cause;
  return concat({fits_in_one_buffer(arguments.options.inputs) ? "fflush" : "write",
                 " failed: ", output, cause, "\nsort: write error"});
}

}  // namespace spillway::cli
