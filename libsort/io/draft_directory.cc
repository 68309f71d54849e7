#include "libsort/io/draft_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "libsort/base/errors.h"
#include "libsort/base/system_calls.h"
#include "libsort/io/directories.h"
#include "libsort/io/named_drafts.h"
#include "libsort/io/paths.h"
#include "libsort/io/signals_held.h"

namespace spillway {
namespace {

constexpr const char* kSetAside = ".spillway-old";

void move_directory(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) throw write_failure(to, errno);
}

}  // namespace

DraftDirectory::DraftDirectory(const std::string& target) {
  const std::string name =
      target.substr(0, std::max<std::size_t>(target.find_last_not_of('/') + 1, 1));
  target_ = is_directory(name) ? real_path(name) : target_name(name);
  draft_ = beside_target(".spillway-draft");
  lock_draft();
  try {
    for (const std::string& stale : list_directory(draft_)) remove_tree(path() + stale);
    if (!list_directory(draft_).empty()) throw path_failure("cannot remove", draft_, ENOTEMPTY);
    if (const std::string old = beside_target(kSetAside); is_directory(old))
      is_directory(target_) ? remove_tree(old) : move_directory(old, target_);
    struct stat status {};
    if (stat(target_.c_str(), &status) == 0) {
      if (!S_ISDIR(status.st_mode)) throw write_failure(target, ENOTDIR);
      if (status.st_dev != lock_.status().st_dev) {
        throw Error(ErrorCode::invalid_argument,
                    in_quotes(target) +
                        " is a mount point, which cannot be replaced; name a directory in it");
      }
      // Only a member of that group may do this, and others have no reason to.
      clean_up(fchown(lock_.fd(), static_cast<uid_t>(-1), status.st_gid));
      if (fchmod(lock_.fd(), status.st_mode | S_IRWXU) != 0) throw write_failure(draft_, errno);
    }
    list_draft(draft_);
  } catch (...) {
    remove_tree(draft_);
    throw;
  }
}

DraftDirectory::~DraftDirectory() {
  if (lock_.fd() >= 0) remove_tree(draft_);
  unlist_draft(draft_);
}

std::string DraftDirectory::beside_target(const char* suffix) const {
  const std::size_t name = target_.rfind('/') + 1;
  return target_.substr(0, name) + '.' + target_.substr(name) + suffix;
}

void DraftDirectory::lock_draft() {
  if (mkdir(draft_.c_str(), 0777) != 0 && errno != EEXIST) throw write_failure(target_, errno);
  lock_ = File::open(draft_, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (lock_.fd() < 0) throw write_failure(draft_, errno);
  // NFS has no locks for directories.
  const bool is_taken = flock(lock_.fd(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  struct stat named {};
  if (is_taken || lstat(draft_.c_str(), &named) != 0 || !same_file(named, lock_.status())) {
    throw Error(ErrorCode::io,
                "another process is writing " + in_quotes(target_) + "; retry when it has ended");
  }
}

void DraftDirectory::commit(bool sync) {
  const SignalsHeld held;
  // The old tree will have the draft's name, and must not pass for a dead process's.
  File old = File::open(target_, O_RDONLY | O_DIRECTORY);
  if (old.fd() >= 0) {
    clean_up(flock(old.fd(), LOCK_EX | LOCK_NB));
    exchange();
  } else {
    move_directory(draft_, target_);
  }
  lock_ = std::move(old);
  if (sync) sync_directory(directory_of(target_));
}

// Where a file system cannot exchange two names, the target is missing for a moment. If the process
// is killed just then, the next writer puts the old tree back.
void DraftDirectory::exchange() {
  if (renameat2(AT_FDCWD, draft_.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0) return;
  if (errno != EINVAL && errno != ENOSYS) throw write_failure(target_, errno);
  const std::string old = beside_target(kSetAside);
  move_directory(target_, old);
  if (std::rename(draft_.c_str(), target_.c_str()) != 0) {
    const int error_number = errno;
    move_directory(old, target_);
    throw write_failure(target_, error_number);
  }
  move_directory(old, draft_);
}

}  // namespace spillway
