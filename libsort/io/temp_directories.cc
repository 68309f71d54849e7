#include "libsort/io/temp_directories.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <map>

#include "libsort/base/errors.h"
#include "libsort/base/machine.h"
#include "libsort/io/signals_held.h"

namespace spillway {
namespace {

bool is_in_ram(const char* directory) {
  struct statfs system {};
  return statfs(directory, &system) == 0 &&
         (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

}  // namespace

std::string default_temp_directory() {
  const char* const chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  const bool prefer_var = is_in_ram("/tmp") && access("/var/tmp", W_OK | X_OK) == 0;
  return prefer_var && !is_in_ram("/var/tmp") ? "/var/tmp" : "/tmp";
}

std::optional<std::uint64_t> free_space_bytes(const std::vector<std::string>& directories) {
  std::map<dev_t, std::uint64_t> devices;
  for (const std::string& directory : directories) {
    struct stat status {};
    struct statfs system {};
    if (stat(directory.c_str(), &status) != 0 || statfs(directory.c_str(), &system) != 0 ||
        system.f_blocks == 0) {
      return std::nullopt;
    }
    devices[status.st_dev] = system.f_bavail * system.f_frsize;
    if (system.f_type != TMPFS_MAGIC) continue;
    const Machine machine;
    const std::uint64_t memory = machine.free_memory_bytes() + machine.free_swap_bytes();
    devices[status.st_dev] = std::min(devices[status.st_dev], memory / 3 * 2);
  }
  std::uint64_t bytes = 0;
  for (const auto& [device, free_bytes] : devices) bytes += free_bytes;
  return bytes;
}

bool shares_space(const File& file, const std::vector<std::string>& directories) {
  const struct stat own = file.status();
  return S_ISREG(own.st_mode) && std::ranges::all_of(directories, [&](const std::string& path) {
           struct stat status {};
           return stat(path.c_str(), &status) == 0 && status.st_dev == own.st_dev;
         });
}

bool has_directory_on(dev_t device, const std::vector<std::string>& directories) {
  return std::ranges::any_of(directories, [&](const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && status.st_dev == device;
  });
}

File open_unnamed(const std::string& directory, mode_t mode) {
  File file = File::open(directory, O_TMPFILE | O_RDWR, mode);
  if (file.fd() < 0 && errno == EISDIR) errno = EOPNOTSUPP;  // From a kernel without O_TMPFILE.
  return file;
}

File create_temp_file(const std::string& directory) {
  File file = open_unnamed(directory, 0600);
  if (file.fd() < 0 && errno == EOPNOTSUPP) {
    std::string path = directory + "/spillway-XXXXXX";
    const SignalsHeld held;
    file = File(mkostemp(path.data(), O_CLOEXEC), "");
    if (file.fd() >= 0 && unlink(path.c_str()) != 0)
      throw path_failure("cannot remove", path, errno);
  }
  if (file.fd() < 0) {
    throw path_failure("cannot create a temporary file in", directory, errno,
                       FileAccess::create_temporary)
        .with_suffix(std::string("; ") + kDirectoriesSetting + " names another directory");
  }
  file.rename("a temporary file in " + in_quotes(directory), directory);
  file.mark_temporary();
  return file;
}

}  // namespace spillway
