#include "libsort/io/output_file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/random.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>

#include "libsort/base/at_exit.h"
#include "libsort/base/system_calls.h"
#include "libsort/base/text.h"
#include "libsort/io/commit_log.h"
#include "libsort/io/directories.h"
#include "libsort/io/file_copy.h"
#include "libsort/io/named_drafts.h"
#include "libsort/io/paths.h"
#include "libsort/io/signals_held.h"
#include "libsort/io/stale_index.h"
#include "libsort/io/temp_directories.h"

namespace spillway {
namespace {

constexpr const char* kDraftPrefix = "/spillway-output-";

std::string fresh_path(const std::string& directory) {
  std::uint64_t random = 0;
  // The clock will do as well, since a name that is taken is an error and is never overwritten.
  if (getrandom(&random, sizeof random, 0) < 0)
    random = std::chrono::system_clock::now().time_since_epoch().count();
  return directory + kDraftPrefix + std::to_string(random);
}

std::string descriptor_path(int fd) { return "/proc/self/fd/" + std::to_string(fd); }

// Access control lists and security labels are among these.
bool copy_extended_attributes(const std::string& from, int to) {
  const ssize_t list_bytes = listxattr(from.c_str(), nullptr, 0);
  if (list_bytes <= 0) return list_bytes == 0 || is_unsupported(errno);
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

// When ext4 or Btrfs renames a file over another, it first starts to write the file out, which
// takes milliseconds. Done beforehand, that leaves the draft with a name for only microseconds.
void start_writeback(const File& draft) {
  struct statfs system {};
  if (fstatfs(draft.fd(), &system) == 0 &&
      (system.f_type == EXT4_SUPER_MAGIC || system.f_type == BTRFS_SUPER_MAGIC)) {
    hint(sync_file_range(draft.fd(), 0, 0, SYNC_FILE_RANGE_WRITE));
  }
}

// The kernel grants a read lease only on a file that nobody has open for writing. NFS refuses one
// for other reasons too, so it is not asked.
bool is_open_for_writing(const std::string& path) {
  const File file = File::open(path, O_RDONLY);
  if (file.fd() < 0) throw read_failure(path, errno);
  struct statfs system {};
  if (fstatfs(file.fd(), &system) != 0 || system.f_type == NFS_SUPER_MAGIC ||
      system.f_type == CIFS_SUPER_MAGIC || system.f_type == SMB2_SUPER_MAGIC) {
    return false;
  }
  // A writer that comes before the close breaks the lease with a signal, so choose a harmless one.
  return fcntl(file.fd(), F_SETSIG, SIGURG) == 0 && fcntl(file.fd(), F_SETLEASE, F_RDLCK) != 0 &&
         errno == EAGAIN;
}

}  // namespace

void remove_stale_draft(const std::string& path) {
  if (path.starts_with(directory_of(path) + kDraftPrefix)) clean_up(unlink(path.c_str()));
}

OutputFile::OutputFile(OutputOptions options) : options_(std::move(options)) {
  options_.sync |= options_.replaced_input.has_value();
  try {
    if (options_.path) {
      recover_commit(*options_.path);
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
  const auto fail = [&] { return write_failure(path, errno); };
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
  draft_path_ = fresh_path(directory);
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
  file_ = File::open(draft_path_, O_RDWR | O_CREAT | O_EXCL, mode);
  is_named_ = file_.fd() >= 0;
  if (is_named_) list_draft(draft_path_);
  return is_named_;
}

bool OutputFile::take_on_attributes(const std::string& path, const struct stat& old) const {
  const int fd = file_.fd();
  // The draft has the directory's default, which `old` may lack.
  if (fremovexattr(fd, "system.posix_acl_access") != 0 && errno != ENODATA &&
      !is_unsupported(errno))
    return false;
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

void OutputFile::adopt(const std::string& path, std::uint64_t size) {
  File finished = File::open(path, O_RDWR);
  if (finished.fd() < 0) throw read_failure(path, errno);
  if (static_cast<std::uint64_t>(finished.status().st_size) != size) {
    throw Error(ErrorCode::io, "cannot write " + file_.name() + ": its draft " + in_quotes(path) +
                                   " has changed since it was finished");
  }
  const struct stat own = file_.status();
  std::swap(file_, finished);
  if (file_.status().st_dev == own.st_dev &&
      take_on_attributes(descriptor_path(finished.fd()), own)) {
    file_.rename(finished.name(), finished.path());
    return remove_draft();
  }
  std::swap(file_, finished);
  copy_over(finished, file_, size);
}

void OutputFile::complete(std::uint64_t size) {
  if (std::exchange(is_complete_, true)) return;
  const bool has_surplus =
      method_ == Method::straight ? start_.has_value() : reserved_bytes_ > size;
  if (has_surplus && ftruncate(file_.fd(), static_cast<off_t>(size)) != 0) {
    throw file_.write_failure(errno);
  }
  if (options_.sync) file_.sync();
  if (method_ == Method::straight) return file_.close();
  file_.flush();
  stale_index_ = index_that_describes(*options_.path);
  if (method_ == Method::replace && access(target_.c_str(), F_OK) == 0) start_writeback(file_);
}

void OutputFile::verify_input() const {
  if (options_.replaced_input && is_draft())
    verify_replaced_input(*options_.path, *options_.replaced_input);
}

// After a rename, a process that holds the input open would write to a file that has no name.
void OutputFile::choose_method() {
  if (options_.replaced_input && is_open_for_writing(target_)) method_ = Method::overwrite;
}

void OutputFile::commit(std::uint64_t size) {
  complete(size);
  if (method_ == Method::straight) return;
  verify_input();
  choose_method();
  const SignalsHeld held;
  // A link fails if there is a target. If it fails for another reason, so does the next.
  if (is_named_ || method_ != Method::replace || !link_as(target_)) {
    prepare();
    if (method_ == Method::overwrite || !replace_target()) overwrite_target(size);
    remove_draft();
  }
  if (stale_index_ && unlink(stale_index_->c_str()) != 0 && errno != ENOENT)
    throw path_failure("the result is in place, but cannot remove its old index", *stale_index_,
                       errno);
  if (options_.sync) sync_directory(directory_of(target_));
}

CommitStep OutputFile::plan_step() {
  choose_method();
  return {method_ == Method::replace ? CommitStep::Action::rename : CommitStep::Action::copy,
          entry_name(target_), entry_name(draft_path_), stamp_of(target_)};
}

void OutputFile::prepare_step() {
  if (!is_draft()) return;
  const bool is_copied = method_ == Method::overwrite;
  prepare();
  if (options_.before_publishing) options_.before_publishing(draft_path_);
  if (!is_copied) return;
  const File target = File::open(target_, O_WRONLY);
  if (target.fd() < 0) throw file_.write_failure(errno);
  verify_input();
  reserve_space(target, file_.status().st_size);
  // That has set its time of modification.
  if (options_.replaced_input) {
    options_.replaced_input =
        FileStamp::of(options_.replaced_input->size_bytes, target.status().st_mtim);
  }
}

void OutputFile::release_draft() noexcept {
  if (std::exchange(is_named_, false)) unlist_draft(draft_path_);
}

void OutputFile::remove_target() const noexcept {
  if (method_ != Method::straight) clean_up(unlink(target_.c_str()));
}

bool OutputFile::link_as(const std::string& path) const {
  return linkat(AT_FDCWD, descriptor_path(file_.fd()).c_str(), AT_FDCWD, path.c_str(),
                AT_SYMLINK_FOLLOW) == 0;
}

void OutputFile::prepare() {
  if (method_ == Method::straight || is_named_) return;
  is_named_ = link_as(draft_path_);
  if (is_named_) return;
  if (!is_unsupported(errno)) throw file_.write_failure(errno);
  copy_to_named_draft();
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
  if (is_named_) clean_up(unlink(draft_path_.c_str()));
  release_draft();
}

// Returns false if only a copy can do it.
bool OutputFile::replace_target() const {
  if (options_.before_publishing) options_.before_publishing(draft_path_);
  verify_input();
  if (std::rename(draft_path_.c_str(), target_.c_str()) == 0) return true;
  if (is_refused_rename(errno)) return false;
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
  if (options_.sync) sync_directory(draft_directory_);
  if (options_.before_publishing) options_.before_publishing(draft_path_);
  verify_input();
  reserve_space(target, size);

  // From here on the draft may be the only whole copy, so nothing may remove it but success.
  release_draft();
  try {
    copy_over(file_, target, size);
    if (options_.sync) target.sync();
    target.close();
  } catch (const Error& error) {
    throw error.with_suffix("; the whole result is kept in '" + draft_path_ + "'");
  }
  is_whole = is_named_ = true;
}

}  // namespace spillway
