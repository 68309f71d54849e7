// Temporary files. They have no names, so nothing is left behind however the process ends.
//
// Runs do not get a file each: a writer leases one and appends to it, and space goes back to the
// file system as holes. So a sort needs one descriptor per thread and directory, however many runs
// it has, and threads never queue for the lock that a file system holds on a file being written.
#pragma once

#include <atomic>
#include <deque>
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

// What can be dealt evenly to `directories` before one is full. Nothing if unknown.
std::optional<std::uint64_t> free_space_bytes(const std::vector<std::string>& directories);

// Opens a file without a name in `directory`, or returns -1 and sets errno.
int open_unnamed(const std::string& directory, mode_t mode);

class TempFile {
 public:
  TempFile(File file, Meter& meter) : file_(std::move(file)), meter_(meter) {}

  [[nodiscard]] const File& file() const { return file_; }

  // For the lessee: returns the offset of `size` new bytes at the end.
  std::uint64_t extend(std::uint64_t size);
  [[nodiscard]] std::uint64_t size() const { return size_; }

  // Frees bytes that nobody will read again. `already_freed` of them went in earlier calls.
  // Returns false if the file system cannot, and keeps them. Thread-safe.
  bool release(std::uint64_t offset, std::uint64_t size, std::uint64_t already_freed = 0) const;

  void count_read(std::uint64_t size) const { meter_.temp_bytes_read += size; }

 private:
  friend class TempSpace;

  File file_;
  Meter& meter_;
  std::uint64_t size_ = 0;
  std::size_t directory_ = 0;
  std::atomic<bool> leased_ = false;
};

// Thread-safe. A directory is not looked at until a file is needed in it.
class TempSpace {
 public:
  struct EndLease {
    void operator()(TempFile* file) const { file->leased_ = false; }
  };
  // The right to append. The file itself lasts as long as the TempSpace.
  using Lease = std::unique_ptr<TempFile, EndLease>;

  TempSpace(std::vector<std::string> directories, bool direct, Meter& meter)
      : directories_(std::move(directories)), direct_(direct), meter_(meter) {}

  // Names each directory in turn.
  std::size_t next_directory() { return turn_++ % directories_.size(); }

  Lease lease(std::size_t directory);
  // Nothing may refer to its files any more.
  void close() {
    const std::lock_guard lock(mutex_);
    files_.clear();
  }

 private:
  const std::vector<std::string> directories_;
  const bool direct_;
  Meter& meter_;
  std::atomic<std::size_t> turn_ = 0;
  std::mutex mutex_;
  std::deque<TempFile> files_;
};

}  // namespace spillway
