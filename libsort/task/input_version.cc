#include "libsort/task/input_version.h"

#include <fcntl.h>
#include <unistd.h>

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"
#include "libsort/io/file.h"

namespace spillway::mapreduce {
namespace {

// Opens nothing else, since the writer of a named pipe would notice.
std::optional<File> open_if_regular(const std::string& path) {
  const bool is_standard = path == "-";
  struct stat status {};
  if ((is_standard ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status)) != 0 ||
      !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  File file = is_standard ? File::open_input(path) : File::open(path, O_RDONLY);
  if (file.fd() < 0) return std::nullopt;
  return file;
}

}  // namespace

InputVersion::InputVersion(std::string path) : path_(std::move(path)), stamp_(read_stamp()) {}

// By way of open(), which makes NFS ask its server. stat() may answer from a cache.
std::optional<InputVersion::Stamp> InputVersion::read_stamp() const {
  const std::optional<File> file = open_if_regular(path_);
  if (!file) return std::nullopt;
  const struct stat status = file->status();
  return Stamp{.size = static_cast<std::uint64_t>(status.st_size),
               .inode = status.st_ino,
               .modified = {status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
               .status_changed = {status.st_ctim.tv_sec, status.st_ctim.tv_nsec}};
}

// Empty if there is none.
std::string InputVersion::describe_change(const Stamp& before, const Stamp& now) {
  // Neither tells alone: FUSE may number a file anew, and chmod or a new link changes its status.
  if (now.inode != before.inode && now.status_changed != before.status_changed) {
    return "was replaced";
  }
  if (now.size != before.size) {
    return (now.size < before.size ? "shrank from " : "grew from ") + std::to_string(before.size) +
           " to " + std::to_string(now.size) + " bytes";
  }
  return now.modified != before.modified ? "was modified" : "";
}

std::optional<std::string> InputVersion::find_change() const {
  if (!stamp_) return std::nullopt;
  const std::optional<Stamp> now = read_stamp();
  const std::string change =
      now ? describe_change(*stamp_, *now) : "was removed or became unreadable";
  if (change.empty()) return std::nullopt;
  // The kernel makes up the times of its own files whenever it looks them up afresh.
  if (now && now->size == stamp_->size && misreports_size(path_)) return std::nullopt;
  return (path_ == "-" ? "standard input" : "the input " + in_quotes(path_)) + " " + change +
         " while it was being read; try again once it is complete, or use a copy";
}

bool misreports_size(const std::string& path) {
  constexpr off_t kLargestPageBytes = 64 * kKiB;  // /sys claims one page, and /proc nothing.
  const std::optional<File> file = open_if_regular(path);
  if (!file) return false;
  const off_t size = file->status().st_size;
  if (size > kLargestPageBytes) return false;
  char byte = 0;
  return size == 0 ? pread(file->fd(), &byte, 1, 0) != 0
                   : pread(file->fd(), &byte, 1, size - 1) == 0;
}

}  // namespace spillway::mapreduce
