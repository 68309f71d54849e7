#include "libsort/io/temp_space.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <map>

#include "libsort/base/errors.h"
#include "libsort/base/pages.h"

namespace spillway {
namespace {

bool is_in_ram(const char* directory) {
  struct statfs system {};
  return statfs(directory, &system) == 0 &&
         (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

File create_private_file(const std::string& directory) {
  int fd = open_unnamed(directory, 0600);
  if (fd < 0 && errno == EOPNOTSUPP) {
    std::string path = directory + "/spillway-XXXXXX";
    fd = mkostemp(path.data(), O_CLOEXEC);
    if (fd >= 0) unlink(path.c_str());
  }
  if (fd < 0) {
    const int error_number = errno;
    const Error error =
        system_failure("cannot create a temporary file in " + in_quotes(directory), error_number);
    throw Error(error.code(), error.what() + std::string("; -T names another directory"));
  }
  return {fd, "a temporary file in " + in_quotes(directory)};
}

// Some file systems accept the flag and refuse the first transfer, so only a write can tell.
void try_direct_io(const File& file) {
  const int flags = fcntl(file.fd(), F_GETFL);
  if (fcntl(file.fd(), F_SETFL, flags | O_DIRECT) != 0) return;
  const Pages zeros(kDirectAlignment);
  if (pwrite(file.fd(), zeros.data(), zeros.size(), 0) < 0) fcntl(file.fd(), F_SETFL, flags);
}

}  // namespace

std::string default_temp_directory() {
  const char* const chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  const bool prefer_var = is_in_ram("/tmp") && access("/var/tmp", W_OK | X_OK) == 0;
  return prefer_var && !is_in_ram("/var/tmp") ? "/var/tmp" : "/tmp";
}

std::optional<std::uint64_t> free_space_bytes(const std::vector<std::string>& directories) {
  struct Device {
    std::uint64_t free_bytes = 0;
    std::size_t directories = 0;
  };
  std::map<dev_t, Device> devices;
  for (const std::string& directory : directories) {
    struct stat status {};
    struct statfs system {};
    if (stat(directory.c_str(), &status) != 0 || statfs(directory.c_str(), &system) != 0 ||
        system.f_blocks == 0) {
      return std::nullopt;
    }
    Device& device = devices[status.st_dev];
    device = {system.f_bavail * system.f_frsize, device.directories + 1};
  }
  std::uint64_t bytes = UINT64_MAX;
  for (const auto& [id, device] : devices) {
    bytes = std::min(bytes, device.free_bytes / device.directories * directories.size());
  }
  return bytes;
}

int open_unnamed(const std::string& directory, mode_t mode) {
  const int fd = open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
  if (fd < 0 && errno == EISDIR) errno = EOPNOTSUPP;  // How a kernel without O_TMPFILE says so.
  return fd;
}

std::uint64_t TempFile::extend(std::uint64_t size) {
  meter_.temp_grew(size);
  return std::exchange(size_, size_ + size);
}

bool TempFile::release(std::uint64_t offset, std::uint64_t size,
                       std::uint64_t already_freed) const {
  if (fallocate(file_.fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
                static_cast<off_t>(size)) != 0) {
    return false;
  }
  meter_.temp_shrank(size - already_freed);
  return true;
}

TempSpace::Lease TempSpace::lease(std::size_t directory) {
  const std::lock_guard lock(mutex_);
  for (TempFile& file : files_) {
    if (file.directory_ == directory && !file.leased_.exchange(true)) return Lease(&file);
  }
  TempFile& file = files_.emplace_back(create_private_file(directories_[directory]), meter_);
  if (direct_) try_direct_io(file.file());
  file.directory_ = directory;
  file.leased_ = true;
  return Lease(&file);
}

}  // namespace spillway
