// Temporary files. They have no names, so nothing is left behind however the process ends, unless
// the sort is to be resumed.
//
// Runs do not get a file each: a writer leases one and appends to it, and space goes back to the
// file system as holes. So a sort needs one descriptor per thread and directory, however many runs
// it has, and threads never queue for the lock that a file system holds on a file being written.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "libsort/base/meter.h"
#include "libsort/io/file.h"

namespace spillway {

// Offsets, sizes and addresses that are multiples of this suit direct I/O on any common device.
constexpr std::size_t kDirectAlignment = 4096;

// TMPDIR, else /tmp, or /var/tmp when /tmp is in RAM.
std::string default_temp_directory();

// The free space of the file systems of `directories` together. Nothing if unknown.
std::optional<std::uint64_t> free_space_bytes(const std::vector<std::string>& directories);

// Opens a file without a name in `directory`. Fails as File::open() does.
File open_unnamed(const std::string& directory, mode_t mode);

class TempSpace;

class TempFile {
 public:
  struct EndLease {
    void operator()(TempFile* file) const { file->leased_ = false; }
  };
  // The right to append. The file itself lasts as long as its TempSpace.
  using Lease = std::unique_ptr<TempFile, EndLease>;

  TempFile(File file, Meter& meter) : file_(std::move(file)), meter_(meter) {}

  [[nodiscard]] const File& file() const { return file_; }
  [[nodiscard]] std::size_t number() const { return number_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  // For the lessee: returns the offset of `size` new bytes at the end.
  std::uint64_t extend(std::uint64_t size);
  // For the lessee, who is about to append up to `size` bytes. If this file system is full and
  // another has room, returns a file there to go on in. A write that has failed cannot be made
  // again elsewhere, as the merge has freed its input, so the space is reserved beforehand.
  Lease find_room(std::uint64_t size);

  // Frees bytes that nobody will read again. `already_freed` of them went in earlier calls.
  // Returns false if they stay: the file system cannot free them, or a resumed sort would need
  // them. Thread-safe.
  bool release(std::uint64_t offset, std::uint64_t size, std::uint64_t already_freed = 0) const {
    return !is_kept_ && discard(offset, size, already_freed);
  }
  // The same, for bytes that not even a resumed sort needs.
  bool discard(std::uint64_t offset, std::uint64_t size, std::uint64_t already_freed = 0) const;
  // For a file that was reopened: frees all but the ranges, which map their beginnings to their
  // ends.
  void keep_only(const std::map<std::uint64_t, std::uint64_t>& ranges);

  void count_read(std::uint64_t size) const { meter_.temp_bytes_read += size; }

 private:
  friend class TempSpace;

  bool reserve(std::uint64_t size);

  File file_;
  Meter& meter_;
  TempSpace* space_ = nullptr;  // Null unless there are other directories to turn to.
  std::size_t number_ = 0;
  std::size_t directory_ = 0;
  bool is_kept_ = false;
  std::uint64_t size_ = 0;
  std::uint64_t reserved_to_ = 0;
  std::atomic<bool> leased_ = false;
};

// Thread-safe. A directory is not looked at until a file is needed in it.
class TempSpace {
 public:
  TempSpace(std::vector<std::string> directories, bool direct, Meter& meter)
      : directories_(std::move(directories)), direct_(direct), meter_(meter) {}

  // Before any other call, and with one directory: files come from `open`, and outlive the process.
  void keep_runs(std::function<File(std::size_t number)> open) { open_kept_ = std::move(open); }
  // The next of those, as an earlier process left it.
  TempFile& reopen_next();

  // Names each directory in turn.
  std::size_t next_directory() { return turn_++ % directories_.size(); }
  // In another directory, if that one is too full for even an empty file.
  TempFile::Lease lease(std::size_t directory);

  // What to do about a full disk, given how much of it these files take.
  [[nodiscard]] std::string full_disk_remedy() const;

  // Nothing may refer to its files any more.
  void close() {
    const std::lock_guard lock(mutex_);
    files_.clear();
  }

 private:
  friend class TempFile;

  TempFile::Lease lease_exactly(std::size_t directory);
  // Null if none but the `full` one could be tried, or none has the room.
  TempFile::Lease lease_elsewhere(std::size_t full, std::uint64_t size);
  TempFile& add_file(std::size_t directory);

  const std::vector<std::string> directories_;
  const bool direct_;
  Meter& meter_;
  std::function<File(std::size_t)> open_kept_;
  std::atomic<std::size_t> turn_ = 0;
  std::mutex mutex_;
  std::deque<TempFile> files_;
};

}  // namespace spillway
