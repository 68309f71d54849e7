// Writes a new file through the page cache without the file's lock.
//
// The kernel lets one thread at a time write() to a file, and about seven merging threads keep that
// lock busy. A mapping has no such lock, but costs three times as much for each byte.
#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "libsort/base/chain_meter.h"
#include "libsort/io/preallocator.h"

namespace spillway {

class MappedOutput {
 public:
  // Borrows both. `file` is open for reading too.
  MappedOutput(const File& file, ChainMeter& meter) : file_(file), meter_(meter), space_(file) {}

  // Thread-safe. After false, write() the same bytes: that succeeds, or says what is wrong.
  [[nodiscard]] bool try_write(std::uint64_t offset, std::string_view bytes);
  [[nodiscard]] bool works() const { return !has_failed_; }
  // Once all `size` bytes have come, by either way.
  void finish(std::uint64_t size);

 private:
  // Mapping and unmapping stop every other thread's copy, so a window serves many writes. Only the
  // latest ones are kept, since each has its page tables.
  struct Window {
    std::uint64_t number = 0;
    std::shared_ptr<char> pages;
  };
  static constexpr std::size_t kWindows = 32;

  std::shared_ptr<char> map(std::uint64_t number);
  bool copy(std::uint64_t offset, std::string_view bytes);

  const File& file_;
  ChainMeter& meter_;
  Preallocator space_;
  std::atomic<bool> has_failed_ = false;
  std::mutex mutex_;
  std::array<Window, kWindows> windows_;
};

}  // namespace spillway
