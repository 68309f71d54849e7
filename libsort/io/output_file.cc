#include "libsort/io/output_file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

#include "libsort/base/at_exit.h"
#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/io/directories.h"
#include "libsort/io/named_drafts.h"
#include "libsort/io/signals_held.h"
#include "libsort/io/temp_directories.h"

namespace spillway {
namespace {

constexpr const char* kDraftPrefix = "/spillway-output-";

std::string directory_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

// Nothing if the path leads through /proc, as /dev/stdout does: it then means an open descriptor
// or a kernel file, not a name that could be replaced.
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
    if (size <= 0) break;
    path = (link[0] == '/' ? "" : directory_of(path) + "/") + link.substr(0, size);
  }
  return path;
}

std::string fresh_path(const std::string& directory) {
  std::uint64_t random = 0;
  if (getrandom(&random, sizeof random, 0) < 0) random = getpid();
  return directory + kDraftPrefix + std::to_string(random);
}

std::string descriptor_path(int fd) { return "/proc/self/fd/" + std::to_string(fd); }

// Access control lists and security labels are among these.
bool copy_extended_attributes(const std::string& from, int to) {
  const ssize_t list_bytes = listxattr(from.c_str(), nullptr, 0);
  if (list_bytes <= 0) return true;
  std::string names(list_bytes, '\0');
  std::string value(XATTR_SIZE_MAX, '\0');
  if (listxattr(from.c_str(), names.data(), names.size()) != list_bytes) return false;
  for (const std::string_view name : split(names, '\0')) {
    if (name.empty()) continue;
    const ssize_t size = getxattr(from.c_str(), name.data(), value.data(), value.size());
    if (size < 0 || fsetxattr(to, name.data(), value.data(), size, 0) != 0) return false;
  }
  return true;
}

// How object stores, FUSE and some network shares answer a call that they do not have.
bool is_unsupported(int error_number) {
  return error_number == ENOSYS || error_number == EOPNOTSUPP || error_number == EPERM;
}

// Finds a full disk while the old contents are whole.
void reserve_space(const File& file, std::uint64_t size) {
  if (size == 0 || fallocate(file.fd(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size)) == 0 ||
      is_unsupported(errno)) {
    return;
  }
  const Error error = file.write_failure(errno);
  std::ignore = ftruncate(file.fd(), file.status().st_size);  // Frees what was reserved so far.
  throw Error(error);
}

void copy_over(const File& from, const File& to, std::uint64_t size) {
  const auto fail = [&] { return to.write_failure(errno); };
  for (off_t offset = 0; static_cast<std::uint64_t>(offset) < size;) {
    const ssize_t moved = sendfile(to.fd(), from.fd(), &offset, size - offset);
    if (moved == 0) errno = EIO;
    if (moved <= 0 && errno != EINTR) throw fail();
  }
  // Object stores cannot truncate, so only ask when there is something to cut off.
  const auto end = static_cast<off_t>(size);
  if (to.status().st_size > end && ftruncate(to.fd(), end) != 0) throw fail();
}

}  // namespace

void remove_stale_draft(const std::string& path) {
  if (path.starts_with(directory_of(path) + kDraftPrefix)) unlink(path.c_str());
}

OutputFile::OutputFile(OutputOptions options) : options_(std::move(options)) {
  try {
    if (options_.path) {
      open_target();
      start_ = file_.position();
    } else {
      file_ = File::borrow(STDOUT_FILENO, "standard output");
      std::ignore = file_.status();  // If it is closed, the next file opened would stand in for it.
    }
    if (options_.sync) file_.expect_sync();
  } catch (...) {
    remove_draft();
    throw;
  }
}

void OutputFile::open_target() {
  const std::string& path = *options_.path;
  const auto fail = [&] { return path_failure("cannot write", path, errno); };
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (!exists && (errno != ENOENT || path.empty())) throw fail();
  const std::optional<std::string> target = follow_links(path);
  if (!target || (exists && !S_ISREG(old.st_mode))) return open_straight();
  target_ = *target;

  method_ = Method::replace;
  if (!exists) {
    if (!open_draft(directory_of(target_), 0666)) throw fail();
    return;
  }
  if (faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS) != 0) throw fail();
  const bool beside_target = open_draft(directory_of(target_), 0600);
  if (beside_target && old.st_nlink == 1 && take_on_attributes(target_, old)) return;

  method_ = Method::overwrite;
  if (beside_target) return;
  const std::string elsewhere =
      options_.temp_directory.empty() ? default_temp_directory() : options_.temp_directory;
  if (!open_draft(elsewhere, 0600)) {
    const int error_number = errno;
    throw system_failure(
        "cannot create a draft of " + in_quotes(path) + " beside it or in " + in_quotes(elsewhere),
        error_number, path);
  }
}

void OutputFile::open_straight() {
  // Not truncated until the commit: through /proc, it may be a regular file that is also an input.
  file_ = File::open(*options_.path, O_WRONLY | O_NOCTTY);
  if (file_.fd() < 0) throw file_.write_failure(errno);
}

bool OutputFile::open_draft(const std::string& directory, mode_t mode) {
  std::string path = *options_.path;
  std::string name = in_quotes(path);
  draft_directory_ = directory;
  file_ = open_unnamed(directory, mode);
  if (file_.fd() >= 0 && access(descriptor_path(file_.fd()).c_str(), F_OK) != 0) {
    file_ = {};  // Without /proc it could never be given a name.
    errno = EOPNOTSUPP;
  }
  const bool is_open = file_.fd() >= 0 || (errno == EOPNOTSUPP && open_named_draft(mode));
  file_.rename(std::move(name), std::move(path));
  return is_open;
}

bool OutputFile::open_named_draft(mode_t mode) {
  const SignalsHeld held;
  std::string path = fresh_path(draft_directory_);
  file_ = File::open(path, O_RDWR | O_CREAT | O_EXCL, mode);
  if (file_.fd() >= 0) list_draft(draft_path_ = std::move(path));
  return file_.fd() >= 0;
}

bool OutputFile::take_on_attributes(const std::string& path, const struct stat& old) const {
  const int fd = file_.fd();
  fremovexattr(fd, "system.posix_acl_access");  // The directory's default, which `old` may lack.
  // The mode comes after the owner, since a change of owner clears the set-user-ID bit.
  return fchown(fd, old.st_uid, old.st_gid) == 0 && copy_extended_attributes(path, fd) &&
         fchmod(fd, old.st_mode & 07777) == 0;
}

void OutputFile::reserve(std::uint64_t size) {
  if (method_ != Method::straight) {
    reserve_space(file_, reserved_bytes_ = size);
  } else if (write(file_.fd(), "", 0) < 0) {  // A device such as /dev/full refuses even this.
    throw file_.write_failure(errno);
  }
}

void OutputFile::flush() const {
  if (options_.sync) file_.sync();
  if (method_ != Method::straight) file_.flush();
}

void OutputFile::commit(std::uint64_t size) {
  const bool has_surplus =
      method_ == Method::straight ? start_.has_value() : reserved_bytes_ > size;
  if (has_surplus && ftruncate(file_.fd(), static_cast<off_t>(size)) != 0) {
    throw file_.write_failure(errno);
  }
  flush();
  if (method_ == Method::straight) return file_.close();
  const SignalsHeld held;
  prepare();
  if (method_ == Method::overwrite || !replace_target()) overwrite_target(size);
  remove_draft();
  if (options_.sync) sync_directory(directory_of(target_));
}

void OutputFile::remove_target() const noexcept {
  if (method_ != Method::straight) unlink(target_.c_str());
}

void OutputFile::prepare() {
  if (method_ == Method::straight || !draft_path_.empty()) return;
  std::string path = fresh_path(draft_directory_);
  if (linkat(AT_FDCWD, descriptor_path(file_.fd()).c_str(), AT_FDCWD, path.c_str(),
             AT_SYMLINK_FOLLOW) == 0) {
    draft_path_ = std::move(path);
  } else if (is_unsupported(errno)) {
    copy_to_named_draft();
  } else {
    throw file_.write_failure(errno);
  }
}

// For a file system that has files without names, but no links to give them one.
void OutputFile::copy_to_named_draft() {
  const File unnamed = std::move(file_);
  const struct stat status = unnamed.status();
  if (!open_named_draft(0600)) throw unnamed.write_failure(errno);
  file_.rename(unnamed.name(), unnamed.path());
  copy_over(unnamed, file_, status.st_size);
  if (options_.sync) file_.sync();
  file_.flush();
  if (!take_on_attributes(descriptor_path(unnamed.fd()), status)) method_ = Method::overwrite;
}

void OutputFile::remove_draft() {
  if (draft_path_.empty()) return;
  unlink(draft_path_.c_str());
  unlist_draft(draft_path_);
  draft_path_.clear();
}

// A rename may be refused because the target is a mount point, its directory is sticky, or the file
// system has no such call. Any other failure is the disk's, and a copy would put the old contents
// at risk.
bool OutputFile::replace_target() const {
  if (options_.before_publishing) options_.before_publishing(draft_path_);
  if (std::rename(draft_path_.c_str(), target_.c_str()) == 0) return true;
  if (errno == EBUSY || errno == EXDEV || errno == EACCES || is_unsupported(errno)) return false;
  throw file_.write_failure(errno);
}

void OutputFile::overwrite_target(std::uint64_t size) {
  File target = File::open(target_, O_WRONLY);
  const bool is_new = target.fd() < 0 && errno == ENOENT;
  if (is_new) target = File::open(target_, O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (target.fd() < 0) throw file_.write_failure(errno);
  bool is_whole = false;
  const AtExit remove_partial([&] {
    if (is_new && !is_whole) remove_target();
  });
  target.rename(file_.name(), file_.path());
  reserve_space(target, size);
  if (options_.sync) sync_directory(draft_directory_);
  if (options_.before_publishing) options_.before_publishing(draft_path_);

  // From here on the draft may be the only whole copy, so nothing may remove it but success.
  std::string draft = std::exchange(draft_path_, "");
  unlist_draft(draft);
  try {
    const mode_t mode = target.status().st_mode;
    copy_over(file_, target, size);
    // Writing clears the set-user-ID bit.
    if (target.status().st_mode != mode) fchmod(target.fd(), mode & 07777);
    if (options_.sync) target.sync();
    target.close();
  } catch (const Error& error) {
    throw error.with_message(error.what() + ("; the whole result is kept in '" + draft + "'"));
  }
  is_whole = true;
  draft_path_ = std::move(draft);
}

}  // namespace spillway
