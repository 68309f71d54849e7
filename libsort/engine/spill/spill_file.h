// One file of the spill store.
//
// Runs do not get a file each: a writer leases one and appends a segment, and space goes back to
// the file system as holes. So a sort needs one descriptor per thread and directory, however many
// runs it has, and threads never queue for the lock that a file system holds on a file that is
// being written.
#pragma once

#include <atomic>
#include <map>
#include <memory>

#include "libsort/base/meter.h"
#include "libsort/io/emulated_disk.h"

namespace spillway {

struct Device;

class SpillFile {
 public:
  struct EndLease {
    void operator()(SpillFile* file) const { file->is_leased_ = false; }
  };
  // The right to append. The file itself lasts as long as its store.
  using Lease = std::unique_ptr<SpillFile, EndLease>;

  SpillFile(File file, Meter& meter) : file_(std::move(file)), meter_(meter) {}

  [[nodiscard]] const File& file() const { return file_; }
  [[nodiscard]] std::size_t number() const { return number_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool is_direct() const { return is_direct_; }
  // Null unless its transfers go through a queue.
  [[nodiscard]] Device* device() const { return device_; }

  // Transfers that the caller waits for. Thread-safe.
  std::size_t read(IoQueue& queue, std::span<char> into, std::uint64_t offset) const;
  void write(IoQueue& queue, std::string_view bytes, std::uint64_t offset) const;

  // For the lessee: returns the offset of `size` new bytes at the end.
  std::uint64_t extend(std::uint64_t size);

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

  [[nodiscard]] LatencyMeter& read_latencies() const { return meter_.storage.read_latencies; }
  void count_read(std::uint64_t size) const { meter_.temp_bytes_read += size; }

 private:
  friend class SpillStore;

  // Allocates the next `size` bytes, and `ahead_bytes` more if they are to be had. Returns false
  // if the file system is full.
  bool preallocate(std::uint64_t size, std::uint64_t ahead_bytes, bool keeps_size = false);

  template <typename Move>
  void transfer(const IoQueue::Request& request, Move move) const;

  File file_;
  Meter& meter_;
  std::size_t number_ = 0;
  std::size_t directory_ = 0;
  bool is_kept_ = false;
  bool is_in_memory_ = false;
  bool gains_by_preallocating_ = false;
  std::atomic<bool> is_leased_ = false;
  std::atomic<bool> is_direct_ = false;
  std::atomic<Device*> device_ = nullptr;
  EmulatedDisk* emulated_disk_ = nullptr;

  // The lessee's:
  std::uint64_t size_ = 0;
  std::uint64_t allocated_to_ = 0;
  bool has_tried_direct_ = false;
  bool lacks_memory_ = false;  // The last call of make_room() failed for that reason.
};

}  // namespace spillway
