#include "libsort/io/file_stamp.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "libsort/base/errors.h"
#include "libsort/io/file.h"

namespace spillway {

// NFS may otherwise answer from its cache, and miss what another machine has written.
std::optional<FileStamp> stamp_of(const std::string& path) {
  struct statx fresh {};
  if (statx(AT_FDCWD, path.c_str(), AT_STATX_FORCE_SYNC, STATX_SIZE | STATX_MTIME, &fresh) == 0) {
    return FileStamp{static_cast<std::int64_t>(fresh.stx_size), fresh.stx_mtime.tv_sec,
                     fresh.stx_mtime.tv_nsec};
  }
  // Old kernels and containers refuse statx().
  struct stat status {};
  if (stat(path.c_str(), &status) == 0) return FileStamp::of(status);
  if (errno == ENOENT) return std::nullopt;
  throw path_failure("cannot examine", path, errno);
}

// A file that cannot be examined cannot be opened either, and that is where the error comes from.
std::optional<FileStamp> stamp_if_input(const std::optional<std::string>& output,
                                        std::span<const std::string> inputs) {
  struct stat target {};
  if (!output || stat(output->c_str(), &target) != 0 || !S_ISREG(target.st_mode))
    return std::nullopt;
  const bool is_input = std::ranges::any_of(inputs, [&](const std::string& path) {
    struct stat input {};
    return (path == "-" ? fstat(STDIN_FILENO, &input) : stat(path.c_str(), &input)) == 0 &&
           same_file(input, target);
  });
  return is_input ? std::optional(FileStamp::of(target)) : std::nullopt;
}

void verify_replaced_input(const std::string& path, const FileStamp& stamp) {
  const std::optional<FileStamp> now = stamp_of(path);
  if (now == stamp) return;
  const char* const change = !now                                 ? " was removed"
                             : now->size_bytes > stamp.size_bytes ? " grew"
                                                                  : " changed";
  throw Error(ErrorCode::io,
              in_quotes(path) + change +
                  " after this command began to read it, so nothing was replaced; try again once "
                  "nothing writes to it, or name another output",
              0, path);
}

}  // namespace spillway
