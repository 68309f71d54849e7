#include "libsort/io/paths.h"

#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <cerrno>

#include "libsort/base/errors.h"
#include "libsort/io/directories.h"
#include "libsort/io/file.h"

namespace spillway {

std::string directory_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

std::optional<std::string> follow_links(std::string path) {
  constexpr int kMostLinks = 40;
  std::string link(PATH_MAX, '\0');
  for (int links = 0; links < kMostLinks; ++links) {
    struct statfs system {};
    if (statfs(directory_of(path).c_str(), &system) == 0 &&
        (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC)) {
      return std::nullopt;
    }
    const ssize_t size = readlink(path.c_str(), link.data(), link.size());
    if (size < 0 && (errno == EIO || errno == ENOMEM))
      throw path_failure("cannot follow", path, errno);
    if (size <= 0) break;  // It is no link, or whoever opens it will meet the same error.
    path = (link[0] == '/' ? "" : directory_of(path) + "/") + link.substr(0, size);
  }
  return path;
}

std::string entry_name(const std::string& path) {
  const std::string directory = real_path(directory_of(path));
  return directory + (directory == "/" ? "" : "/") + path.substr(path.rfind('/') + 1);
}

std::string target_name(const std::string& path) {
  return entry_name(follow_links(path).value_or(path));
}

bool lead_to_same_file(const std::string& a, const std::string& b) {
  if (struct stat first{}, second{}; stat(a.c_str(), &first) == 0) {
    return S_ISREG(first.st_mode) && stat(b.c_str(), &second) == 0 && same_file(first, second);
  }
  return target_name(a) == target_name(b);
}

}  // namespace spillway
