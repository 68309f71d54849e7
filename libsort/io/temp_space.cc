#include "libsort/io/temp_space.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <map>

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"
#include "libsort/base/pages.h"
#include "libsort/io/signals_held.h"

namespace spillway {
namespace {

bool is_in_ram(const char* directory) {
  struct statfs system {};
  return statfs(directory, &system) == 0 &&
         (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

File create_private_file(const std::string& directory) {
  File file = open_unnamed(directory, 0600);
  if (file.fd() < 0 && errno == EOPNOTSUPP) {
    std::string path = directory + "/spillway-XXXXXX";
    const SignalsHeld held;
    file = File(mkostemp(path.data(), O_CLOEXEC), "");
    if (file.fd() >= 0) unlink(path.c_str());
  }
  if (file.fd() < 0) {
    const int error_number = errno;
    const Error error =
        system_failure("cannot create a temporary file in " + in_quotes(directory), error_number);
    throw Error(error.code(), error.what() + std::string("; -T names another directory"));
  }
  file.rename("a temporary file in " + in_quotes(directory));
  return file;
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
  std::map<dev_t, std::uint64_t> devices;
  for (const std::string& directory : directories) {
    struct stat status {};
    struct statfs system {};
    if (stat(directory.c_str(), &status) != 0 || statfs(directory.c_str(), &system) != 0 ||
        system.f_blocks == 0) {
      return std::nullopt;
    }
    devices[status.st_dev] = system.f_bavail * system.f_frsize;
  }
  std::uint64_t bytes = 0;
  for (const auto& [device, free_bytes] : devices) bytes += free_bytes;
  return bytes;
}

File open_unnamed(const std::string& directory, mode_t mode) {
  File file = File::open(directory, O_TMPFILE | O_RDWR, mode);
  if (file.fd() < 0 && errno == EISDIR) errno = EOPNOTSUPP;  // From a kernel without O_TMPFILE.
  return file;
}

std::uint64_t TempFile::extend(std::uint64_t size) {
  meter_.temp_grew(size);
  return std::exchange(size_, size_ + size);
}

// Any failure but a lack of space is left for the write to find.
bool TempFile::reserve(std::uint64_t size) {
  if (size_ + size <= reserved_to_) return true;
  const std::uint64_t step = size + std::min<std::uint64_t>(3 * size, 16 * kMiB);
  if (fallocate(file_.fd(), 0, static_cast<off_t>(size_), static_cast<off_t>(step)) != 0 &&
      (errno == ENOSPC || errno == EDQUOT)) {
    return false;
  }
  reserved_to_ = size_ + step;
  return true;
}

TempFile::Lease TempFile::find_room(std::uint64_t size) {
  return space_ == nullptr || reserve(size) ? nullptr : space_->lease_elsewhere(directory_, size);
}

void TempFile::keep_only(const std::map<std::uint64_t, std::uint64_t>& ranges) {
  for (const auto& [begin, end] : ranges) {
    if (begin > size_) discard(size_, begin - size_, begin - size_);
    meter_.temp_grew(end - begin);
    size_ = end;
  }
  if (ftruncate(file_.fd(), static_cast<off_t>(size_)) != 0) {
    throw system_failure("cannot write " + file_.name(), errno);
  }
}

bool TempFile::discard(std::uint64_t offset, std::uint64_t size,
                       std::uint64_t already_freed) const {
  if (fallocate(file_.fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
                static_cast<off_t>(size)) != 0) {
    return false;
  }
  meter_.temp_shrank(size - already_freed);
  return true;
}

TempFile& TempSpace::add_file(std::size_t directory) {
  const std::size_t number = files_.size();
  TempFile& file = files_.emplace_back(
      open_kept_ ? open_kept_(number) : create_private_file(directories_[directory]), meter_);
  file.space_ = directories_.size() > 1 ? this : nullptr;
  file.number_ = number;
  file.directory_ = directory;
  file.is_kept_ = static_cast<bool>(open_kept_);
  if (file.is_kept_) file.file_.expect_sync();
  file.file_.on_full_disk([this] { return full_disk_remedy(); });
  return file;
}

std::string TempSpace::full_disk_remedy() const {
  return "the temporary files take " + format_bytes(meter_.temp_bytes()) + "; free some space" +
         (open_kept_ ? "" : ", or give -T a directory with more room");
}

TempFile& TempSpace::reopen_next() {
  const std::lock_guard lock(mutex_);
  return add_file(0);
}

TempFile::Lease TempSpace::lease_exactly(std::size_t directory) {
  const std::lock_guard lock(mutex_);
  for (TempFile& file : files_) {
    if (file.directory_ == directory && !file.leased_.exchange(true)) return TempFile::Lease(&file);
  }
  TempFile& file = add_file(directory);
  if (direct_) try_direct_io(file.file());
  file.leased_ = true;
  return TempFile::Lease(&file);
}

TempFile::Lease TempSpace::lease(std::size_t directory) {
  try {
    return lease_exactly(directory);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::no_space) throw;
    if (TempFile::Lease other = lease_elsewhere(directory, kDirectAlignment)) return other;
    throw;
  }
}

TempFile::Lease TempSpace::lease_elsewhere(std::size_t full, std::uint64_t size) {
  for (std::size_t step = 1; step < directories_.size(); ++step) {
    try {
      TempFile::Lease file = lease_exactly((full + step) % directories_.size());
      if (file->reserve(size)) return file;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::no_space) throw;
    }
  }
  return nullptr;
}

}  // namespace spillway
