#include "libsort/mapreduce/job/move_tree.h"

#include <fcntl.h>
#include <unistd.h>

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"
#include "libsort/base/pages.h"
#include "libsort/base/system_calls.h"
#include "libsort/io/directories.h"
#include "libsort/io/file.h"

namespace spillway::mapreduce {
namespace {

namespace fs = std::filesystem;

Error move_failure(const fs::path& from, const fs::path& to, int error_number) {
  return system_failure("cannot move " + in_quotes(from.string()) + " to " + in_quotes(to.string()),
                        error_number);
}

// Only creates, and writes in order: such file systems often refuse fchmod() too, on which
// std::filesystem's copy insists.
void copy_file_bytes(const fs::path& from, const fs::path& to) {
  const File source = File::open_input(from);
  File target = File::open(to, O_WRONLY | O_CREAT | O_EXCL, source.status().st_mode & 0777);
  if (target.fd() < 0) throw move_failure(from, to, errno);
  const Pages buffer(kMiB);
  for (ssize_t count = 0; (count = read(source.fd(), buffer.data(), buffer.size())) != 0;) {
    if (count < 0 && errno != EINTR) throw move_failure(from, to, errno);
    for (ssize_t done = 0; done < count;) {
      const ssize_t written = write(target.fd(), buffer.data() + done, count - done);
      if (written < 0 && errno != EINTR) throw move_failure(from, to, errno);
      done += std::max<ssize_t>(written, 0);
    }
  }
  target.close();
}

void move_entry(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) == 0) return;
  const int refusal = errno;
  if (refusal != ENOSYS && refusal != EOPNOTSUPP && refusal != EPERM && refusal != EXDEV) {
    throw move_failure(from, to, refusal);
  }
  const fs::file_status status = fs::symlink_status(from);
  if (fs::is_directory(status)) {
    make_directories(to);
    move_contents(from, to);
  } else if (fs::is_symlink(status)) {
    if (symlink(fs::read_symlink(from).c_str(), to.c_str()) != 0)
      throw move_failure(from, to, errno);
  } else if (fs::is_regular_file(status)) {
    copy_file_bytes(from, to);
    // At once, so that only one file at a time takes its space twice.
    clean_up(unlink(from.c_str()));
  } else {
    throw move_failure(from, to, refusal);
  }
}

}  // namespace

void move_contents(const fs::path& from, const fs::path& to) {
  for (const std::string& name : list_directory(from)) {
    const fs::path source = from / name;
    const fs::path target = to / name;
    const fs::file_status there = fs::symlink_status(target);
    if (!fs::exists(there)) {
      move_entry(source, target);
    } else if (fs::is_directory(there) && fs::is_directory(fs::symlink_status(source))) {
      move_contents(source, target);
    } else {
      throw Error(ErrorCode::user_code,
                  "two tasks wrote " + in_quotes(target.string()) +
                      "; put mapreduce.task.partition in the names of side files");
    }
  }
}

}  // namespace spillway::mapreduce
