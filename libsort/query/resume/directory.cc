#include "libsort/query/resume/directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <thread>

#include "libsort/base/errors.h"
#include "libsort/base/team.h"
#include "libsort/io/buffered_sink.h"
#include "libsort/io/directories.h"
#include "libsort/io/io.h"
#include "libsort/io/signals_held.h"

namespace spillway {
namespace {

constexpr const char* kManifestFile = "spillway-manifest";
constexpr const char* kNextManifestFile = "spillway-manifest.new";
constexpr const char* kRunFilePrefix = "spillway-runs-";

// Allocates nothing, so that cleaning up cannot fail.
std::array<char, 40> run_file_name(std::size_t number) {
  std::array<char, 40> name{};
  std::snprintf(name.data(), name.size(), "%s%zu", kRunFilePrefix, number);
  return name;
}

// A process that was just killed keeps its lock until its last write or sync has returned.
bool lock_soon(const File& directory) {
  for (int tries = 0; flock(directory.fd(), LOCK_EX | LOCK_NB) != 0; ++tries) {
    if (errno != EWOULDBLOCK) throw directory.failure("cannot lock " + directory.name(), errno);
    if (tries == 20) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

// Writes a file from its start, in large pieces.
class ManifestSink final : public ByteSink {
 public:
  explicit ManifestSink(const File& file) : unbuffered_(file) {}

  void write(std::string_view bytes) override { buffered_.write(bytes); }
  void flush() { buffered_.flush(); }

 private:
  struct Unbuffered final : ByteSink {
    explicit Unbuffered(const File& target) : file(target) {}
    void write(std::string_view bytes) override {
      write_fully(plain_queue(), file, bytes, offset);
      offset += bytes.size();
    }

    const File& file;
    std::uint64_t offset = 0;
  };

  Unbuffered unbuffered_;
  BufferedSink buffered_{unbuffered_};
};

}  // namespace

void ResumeDirectory::refuse_reserved_name(const std::string& path) {
  const std::string real = real_path(path);
  const std::string name = real.substr(real.rfind('/') + 1);
  if (name.starts_with(kManifestFile) || name.starts_with(kRunFilePrefix)) {
    throw Error(ErrorCode::invalid_argument, "--resume keeps names such as " + in_quotes(name) +
                                                 " for its own files; use another");
  }
}

ResumeDirectory::ResumeDirectory(std::string path)
    : path_(std::move(path)), was_made_(mkdir(path_.c_str(), 0700) == 0) {
  const int error_number = was_made_ || errno == EEXIST ? 0 : errno;
  try {
    const std::string action = "cannot keep runs in " + in_quotes(path_);
    if (error_number != 0) throw system_failure(action, error_number, path_);
    directory_ = File::open(path_, O_RDONLY | O_DIRECTORY);
    if (directory_.fd() < 0) throw system_failure(action, errno, path_);
    if (was_made_) sync_directory(path_ + "/..");
  } catch (...) {
    if (was_made_) rmdir(path_.c_str());
    throw;
  }
  if (!lock_soon(directory_)) {
    throw Error(ErrorCode::invalid_argument,
                "another sort is using " + directory_.name() +
                    "; wait for it to end, or give --resume another directory");
  }
}

std::string ResumeDirectory::manifest_name() const {
  return in_quotes(path_ + "/" + kManifestFile);
}

File ResumeDirectory::open_file(const char* name, int flags) const {
  File file = File::open(path_ + "/" + name, flags | O_NOFOLLOW, 0600);
  if (file.fd() < 0) {
    if (errno == ENOENT && (flags & O_CREAT) == 0) return file;
    throw file.failure("cannot open " + file.name(), errno);
  }
  // In a shared directory, another user could have laid it there to read or choose the records.
  const struct stat status = file.status();
  if (!S_ISREG(status.st_mode) || (status.st_uid != geteuid() && !was_made_)) {
    throw Error(ErrorCode::io, file.name() + " is not a regular file of this user's" +
                                   "; give --resume a directory of your own");
  }
  return file;
}

std::optional<File> ResumeDirectory::open_manifest() const {
  File file = open_file(kManifestFile, O_RDWR);
  if (file.fd() < 0) return std::nullopt;
  return file;
}

File ResumeDirectory::replace_manifest(const std::function<void(ByteSink&)>& write) const {
  File next = open_file(kNextManifestFile, O_RDWR | O_CREAT | O_TRUNC);
  ManifestSink sink(next);
  write(sink);
  sink.flush();
  next.sync();
  if (renameat(directory_.fd(), kNextManifestFile, directory_.fd(), kManifestFile) != 0) {
    // Only a rename replaces the manifest in a way that no crash can tear.
    if (errno == ENOSYS || errno == EOPNOTSUPP || errno == EPERM) {
      throw Error(ErrorCode::io,
                  "cannot write " + manifest_name() +
                      ": its file system cannot rename; give --resume a directory "
                      "on another one",
                  errno, path_);
    }
    throw system_failure("cannot write " + manifest_name(), errno, path_);
  }
  sync();
  next.rename(manifest_name(), path_ + "/" + kManifestFile);
  return next;
}

File ResumeDirectory::open_run_file(std::size_t number) const {
  return open_file(run_file_name(number).data(), O_RDWR | O_CREAT);
}

// A crash can leave gaps among the numbers, but none as long as there can be threads.
void ResumeDirectory::remove_run_files(std::size_t first) const noexcept {
  for (std::size_t number = first, missing = 0; missing <= Team::kMostMembers; ++number) {
    missing = unlinkat(directory_.fd(), run_file_name(number).data(), 0) == 0 ? 0 : missing + 1;
  }
}

// The manifest goes first: runs without one are only litter.
void ResumeDirectory::remove(bool with_directory) const noexcept {
  const SignalsHeld held;
  unlinkat(directory_.fd(), kManifestFile, 0);
  unlinkat(directory_.fd(), kNextManifestFile, 0);
  remove_run_files(0);
  if (with_directory) rmdir(path_.c_str());
}

}  // namespace spillway
