#include "libsort/mapreduce/task/input_version.h"

#include <fcntl.h>
#include <unistd.h>

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"
#include "libsort/io/commit_log.h"
#include "libsort/io/file.h"

namespace spillway::mapreduce {
namespace {

struct RegularFile {
  struct stat status {};
  File file;  // Not open if that was refused; whoever reads it will say why.
};

// Opens nothing else, since the writer of a named pipe would notice. open() makes NFS ask its
// server, whereas stat() may answer from a cache.
std::optional<RegularFile> open_if_regular(const std::string& path) {
  const bool is_standard = path == "-";
  RegularFile found;
  if ((is_standard ? fstat(STDIN_FILENO, &found.status) : stat(path.c_str(), &found.status)) != 0 ||
      !S_ISREG(found.status.st_mode)) {
    return std::nullopt;
  }
  found.file = is_standard ? File::open_input(path) : File::open(path, O_RDONLY);
  if (found.file.fd() >= 0) found.status = found.file.status();
  return found;
}

}  // namespace

InputVersion::InputVersion(std::string path) : path_(std::move(path)) {
  recover_commit(path_);
  stamp_ = read_stamp();
}

std::optional<InputVersion::Stamp> InputVersion::read_stamp() const {
  const std::optional<RegularFile> found = open_if_regular(path_);
  if (!found) return std::nullopt;
  const struct stat& status = found->status;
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
  const std::string change = now ? describe_change(*stamp_, *now) : "was removed";
  if (change.empty()) return std::nullopt;
  // The kernel makes up the times of its own files whenever it looks them up afresh.
  if (now && now->size == stamp_->size && misreports_size(path_)) return std::nullopt;
  return (path_ == "-" ? "standard input" : "the input " + in_quotes(path_)) + " " + change +
         " while it was being read; try again once it is complete, or use a copy";
}

bool misreports_size(const std::string& path) {
  constexpr off_t kLargestPageBytes = 64 * kKiB;  // /sys claims one page, and /proc nothing.
  const std::optional<RegularFile> found = open_if_regular(path);
  if (!found || found->status.st_size > kLargestPageBytes) return false;
  const off_t size = found->status.st_size;
  char byte = 0;
  const ssize_t count = pread(found->file.fd(), &byte, 1, std::max<off_t>(size - 1, 0));
  return size == 0 ? count != 0 : count == 0;
}

}  // namespace spillway::mapreduce
