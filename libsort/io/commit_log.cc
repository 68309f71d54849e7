#include "libsort/io/commit_log.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <set>

#include "libsort/base/bytes.h"
#include "libsort/base/system_calls.h"
#include "libsort/io/directories.h"
#include "libsort/io/file_copy.h"
#include "libsort/io/io.h"
#include "libsort/io/paths.h"
#include "libsort/io/signals_held.h"

namespace spillway {
namespace {

// The name is hashed, by FNV-1a, since it may be as long as a name can be.
std::string marker_of(const std::string& path) {
  const std::size_t name = path.rfind('/') + 1;
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : std::string_view(path).substr(name))
    hash = (hash ^ byte) * 0x100000001b3;
  return path.substr(0, name) + ".spillway-commit-" + std::to_string(hash);
}

std::vector<std::string> markers_of(const CommitRecord& record) {
  std::vector<std::string> markers;
  markers.reserve(record.steps.size());
  for (const CommitStep& step : record.steps) markers.push_back(marker_of(step.target));
  return markers;
}

// An empty marker may be one that a live commit has just made.
bool is_marked(const std::string& marker) {
  struct stat status {};
  if (lstat(marker.c_str(), &status) == 0) return status.st_size > 0;
  if (errno == EIO || errno == ENOMEM) throw path_failure("cannot examine", marker, errno);
  return false;
}

File create_marker(const std::string& path, int flags) {
  File file = File::open(path, O_RDWR | O_CREAT | O_NOFOLLOW | flags, 0666);
  if (file.fd() >= 0) return file;
  const int error_number = errno;
  throw path_failure("cannot record the commit of a set of files in", directory_of(path),
                     error_number);
}

// Returns false if the record was removed while this waited. Where there are no locks, it goes on.
bool lock_record(const File& record) {
  while (flock(record.fd(), LOCK_EX) != 0 && errno != ENOLCK && !is_unsupported(errno)) {
    if (errno != EINTR) throw record.failure("cannot lock " + record.name(), errno);
  }
  struct stat named {};
  return stat(record.path().c_str(), &named) == 0 && same_file(named, record.status());
}

CommitRecord read_record(const File& file) {
  return decode_commit_record(read_small_file(file, 1024 * kMiB), file.path());
}

bool entry_exists(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) == 0) return true;
  if (errno == ENOENT) return false;
  throw path_failure("cannot examine", path, errno);
}

void remove_entry(const std::string& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT)
    throw path_failure("cannot remove", path, errno);
}

void sync_directories(const CommitRecord& record) {
  std::set<std::string> directories;
  for (const CommitStep& step : record.steps) {
    directories.insert(directory_of(step.target));
    if (!step.draft.empty()) directories.insert(directory_of(step.draft));
  }
  for (const std::string& directory : directories) sync_directory(directory);
}

bool is_pending(const CommitStep& step) {
  return entry_exists(step.action == CommitStep::Action::remove ? step.target : step.draft);
}

void carry_out(const CommitStep& step, bool sync) {
  if (step.action == CommitStep::Action::remove) return remove_entry(step.target);
  if (step.action == CommitStep::Action::rename) {
    if (std::rename(step.draft.c_str(), step.target.c_str()) == 0) return;
    if (!is_refused_rename(errno)) throw write_failure(step.target, errno);
  }
  const File draft = File::open_input(step.draft);
  File target = File::open(step.target, O_WRONLY | O_CREAT, 0666);
  if (target.fd() < 0) throw target.write_failure(errno);
  copy_over(draft, target, draft.status().st_size);
  if (sync) target.sync();
  target.close();
  remove_entry(step.draft);
}

// A copy that was cut short has changed its target, so nothing can be said of that.
void refuse_changed_target(const CommitStep& step) {
  if (step.action == CommitStep::Action::copy) return;
  const std::optional<FileStamp> now = stamp_of(step.target);
  if (!now || now == step.stamp) return;
  throw Error(ErrorCode::io, in_quotes(step.target) +
                                 " has changed since, and the commit would discard it; move it "
                                 "elsewhere");
}

// A step without a draft has been carried out, unless someone has tidied the draft away.
void refuse_missing_result(const CommitStep& step, const std::string& record_path) {
  if (step.action == CommitStep::Action::remove || is_pending(step)) return;
  const std::optional<FileStamp> now = stamp_of(step.target);
  if (now && now != step.stamp) return;
  throw Error(ErrorCode::io, "the new " + in_quotes(step.target) + " is neither there nor in " +
                                 in_quotes(step.draft) +
                                 ", so the set may lack rows; put it back, or restore the "
                                 "files from a copy and remove " +
                                 in_quotes(directory_of(record_path) + "/.spillway-commit-*"));
}

void remove_all_markers(const CommitRecord& record, const std::string& path) {
  for (const std::string& marker : markers_of(record)) {
    if (marker != path) remove_entry(marker);
  }
  remove_entry(path);
}

// Returns whether any target was still to be changed.
bool settle_record(const File& file) {
  const SignalsHeld held;
  const CommitRecord record = read_record(file);
  std::vector<CommitStep> pending;
  std::ranges::copy_if(record.steps, std::back_inserter(pending), is_pending);
  if (record.is_committed) {
    for (const CommitStep& step : record.steps) refuse_missing_result(step, file.path());
    for (const CommitStep& step : pending) refuse_changed_target(step);
    for (const CommitStep& step : pending) carry_out(step, true);
    sync_directories(record);
  } else {
    for (const CommitStep& step : pending) {
      if (!step.draft.empty()) remove_entry(step.draft);
    }
  }
  remove_all_markers(record, file.path());
  return record.is_committed && !pending.empty();
}

// Returns whether files have changed since the marker was seen.
bool settle_marker(const std::string& marker) {
  const File seen = File::open(marker, O_RDONLY | O_NOFOLLOW);
  if (seen.fd() < 0 && errno == ENOENT) return true;
  if (seen.fd() < 0) throw read_failure(marker, errno);
  const std::string pointer = read_record(seen).pointer;
  const std::string& path = pointer.empty() ? marker : pointer;
  const File record = File::open(path, O_RDWR | O_NOFOLLOW);
  if (record.fd() < 0 && errno != ENOENT) throw record.write_failure(errno);
  if (record.fd() < 0 && !entry_exists(marker)) return true;
  if (record.fd() < 0) {
    throw Error(ErrorCode::io, "its record " + in_quotes(path) +
                                   " is missing; put that back, or check the files and remove " +
                                   in_quotes(marker));
  }
  if (!lock_record(record)) return true;
  // A record names files to replace and remove, so another user's is not obeyed. Some file systems
  // give all files one owner, which a new file shows.
  if (const uid_t owner = record.status().st_uid; owner != geteuid()) {
    const File probe = create_marker(path + "-owner", O_EXCL);
    remove_entry(probe.path());
    if (probe.status().st_uid != owner) {
      throw Error(ErrorCode::io, "it belongs to the user " + std::to_string(owner) +
                                     ", who must run a command on that file");
    }
  }
  return settle_record(record);
}

void recover_entry(const std::string& entry, const std::string& path) {
  if (!is_marked(marker_of(entry))) return;
  const std::string subject = in_quotes(path) + " is one of a set of files whose commit ";
  try {
    if (!settle_marker(marker_of(entry_name(entry)))) return;
  } catch (const Error& error) {
    throw error.with_prefix(subject + "was cut short, and cannot be finished: ")
        .with_suffix("; then run the command again");
  }
  throw Error(ErrorCode::io,
              subject +
                  "was unfinished; it is finished now and all of them are whole, so run the "
                  "command again");
}

}  // namespace

CommitLog::CommitLog(std::vector<CommitStep> steps, bool sync)
    : record_{.steps = std::move(steps)}, sync_(sync), markers_(markers_of(record_)) {
  do {
    file_ = {};  // Recovery waits for its lock.
    for (const CommitStep& step : record_.steps) recover_entry(step.target, step.target);
    file_ = create_marker(markers_[0], 0);
  } while (!lock_record(file_) || file_.status().st_size > 0);
  try {
    write_fully(plain_queue(), file_, encode_commit_record(record_, markers_[0]), 0);
    for (const std::string& marker : std::span(markers_).subspan(1)) {
      File file = create_marker(marker, O_TRUNC);
      write_fully(plain_queue(), file, encode_commit_record({.pointer = markers_[0]}, marker), 0);
      if (sync_) file.sync();
      file.close();
    }
  } catch (...) {
    remove_markers();
    throw;
  }
}

CommitLog::~CommitLog() {
  if (!record_.is_committed) remove_markers();
}

// A marker that stays costs the next command a moment, and changes nothing.
void CommitLog::remove_markers() noexcept {
  for (const std::string& marker : std::span(markers_).subspan(1)) clean_up(unlink(marker.c_str()));
  clean_up(unlink(markers_[0].c_str()));
}

void CommitLog::commit() {
  if (sync_) {
    file_.sync();
    sync_directories(record_);
  }
  write_fully(plain_queue(), file_, kCommitMark, file_.status().st_size);
  if (sync_) file_.sync();
  record_.is_committed = true;
}

void CommitLog::finish() {
  try {
    for (const CommitStep& step : record_.steps) carry_out(step, sync_);
    if (sync_) sync_directories(record_);
  } catch (const Error& error) {
    throw error.with_suffix(
        std::string("; the whole result is kept, and the next command on "
                    "these files puts the rest of it in place"));
  }
  remove_markers();
}

void recover_commit(const std::string& path) {
  const std::string name = path == "-" ? "/dev/stdin" : path;
  recover_entry(name, path);
  struct stat status {};
  if (lstat(name.c_str(), &status) != 0 || !S_ISLNK(status.st_mode)) return;
  const std::optional<std::string> target = follow_links(name);
  recover_entry(target ? *target : real_path(name), path);
}

}  // namespace spillway
