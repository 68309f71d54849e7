#include "libsort/io/file_copy.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "libsort/base/system_calls.h"

namespace spillway {

bool is_unsupported(int error_number) {
  return error_number == ENOSYS || error_number == EOPNOTSUPP || error_number == EPERM;
}

bool is_refused_rename(int error_number) {
  return error_number == EBUSY || error_number == EXDEV || error_number == EACCES ||
         is_unsupported(error_number);
}

void reserve_space(const File& file, std::uint64_t size) {
  if (size == 0 || fallocate(file.fd(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size)) == 0 ||
      is_unsupported(errno)) {
    return;
  }
  const Error error = file.write_failure(errno);
  clean_up(ftruncate(file.fd(), file.status().st_size));  // Frees what was reserved so far.
  throw Error(error);
}

void copy_over(const File& from, const File& to, std::uint64_t size) {
  const auto fail = [&] { return to.write_failure(errno); };
  const auto end = static_cast<off_t>(size);
  const struct stat before = to.status();
  for (off_t offset = 0; offset < end;) {
    const ssize_t moved = sendfile(to.fd(), from.fd(), &offset, end - offset);
    if (moved == 0) errno = EIO;
    if (moved <= 0 && errno != EINTR) throw fail();
  }
  const struct stat after = to.status();
  if (after.st_size > std::max(before.st_size, end)) {
    throw Error(ErrorCode::io, "another process appended to " + to.name() +
                                   " while the result was copied into it");
  }
  // Object stores cannot truncate, so only ask when there is something to cut off.
  if (after.st_size > end && ftruncate(to.fd(), end) != 0) throw fail();
  // Writing clears the set-user-ID bit, and only the owner may set it again.
  if (after.st_mode != before.st_mode && fchmod(to.fd(), before.st_mode & 07777) != 0 &&
      !is_unsupported(errno)) {
    throw fail();
  }
}

}  // namespace spillway
