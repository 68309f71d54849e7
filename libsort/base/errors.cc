#include "libsort/base/errors.h"

#include <cerrno>
#include <system_error>

#include "libsort/base/bytes.h"
#include "libsort/base/text.h"

namespace spillway {

Error system_failure(const std::string& action, int error_number, std::string_view path,
                     FileAccess access) {
  const auto error = [&](ErrorCode code, const std::string& remedy) {
    return Error(code, action + ": " + std::generic_category().message(error_number) + remedy,
                 error_number, path, access);
  };
  switch (error_number) {
    case ENOSPC:
    case EDQUOT:
      return error(ErrorCode::no_space, "; free some space or use another file system");
    case EFBIG:
      return error(ErrorCode::no_space, "; raise the limit on file size (ulimit -f)");
    case ENOMEM:
      return error(ErrorCode::no_memory, "; lower the " + memory_budget());
    case EMFILE:
      return error(ErrorCode::io, "; raise the limit on open files (ulimit -n)");
    case EIO:
      return error(ErrorCode::io, "; check the device");
    default:
      return error(ErrorCode::io, "");
  }
}

Error path_failure(std::string_view action, std::string_view path, int error_number,
                   FileAccess access) {
  return system_failure(std::string(action) + " " + in_quotes(path), error_number, path, access);
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kMostShown = 200;
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string quoted = "'";
  const auto is_c1_control = [&](std::size_t at) {
    return at + 1 < text.size() && text[at] == '\xc2' && (text[at + 1] & 0xe0) == 0x80;
  };
  for (std::size_t at = 0; at < std::min(text.size(), kMostShown); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte < ' ' || byte == 0x7f || is_c1_control(at) || (at > 0 && is_c1_control(at - 1))) {
      quoted += {'\\', 'x', kHex[byte / 16], kHex[byte % 16]};
    } else {
      quoted += text[at];
    }
  }
  return quoted + (text.size() > kMostShown ? "...'" : "'");
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char byte) {
    return is_ascii_letter(byte) || is_digit(byte) ||
           std::string_view("+,-./:=_").find(byte) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  std::string word = "'";
  for (const char byte : text) word += byte == '\'' ? std::string("'\\''") : std::string(1, byte);
  return word + "'";
}

std::string format_bytes(std::uint64_t bytes) {
  __extension__ using Wide = unsigned __int128;
  if (bytes < 1024) return std::to_string(bytes) + " B";
  for (std::size_t rank = 0;; ++rank) {
    const Wide unit = Wide{1024} << (10 * rank);
    const auto units = static_cast<std::uint64_t>((bytes + unit / 2) / unit);
    if (units >= 1024) continue;
    const auto tenths = static_cast<std::uint64_t>((Wide{bytes} * 10 + unit / 2) / unit);
    const std::string number = tenths < 100
                                   ? std::to_string(tenths / 10) + "." + std::to_string(tenths % 10)
                                   : std::to_string(units);
    return number + " " + "KMGTPE"[rank] + "iB";
  }
}

std::string in_mebibytes(std::uint64_t bytes) {
  return std::to_string(bytes / kMiB + (bytes % kMiB != 0 ? 1 : 0)) + " MiB";
}

}  // namespace spillway
