#include "libsort/io/mapped_output.h"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "libsort/base/bytes.h"

namespace spillway {

namespace {

constexpr std::size_t kWindowBytes = 16 * kMiB;
// Pages that were touched count as the process's memory, so they are let go after this many bytes.
constexpr std::size_t kCopyBytes = kMiB;

}  // namespace

bool MappedOutput::try_write(std::uint64_t offset, std::string_view bytes) {
  space_.reach(offset + bytes.size());
  while (!bytes.empty() && !has_failed_) {
    const std::string_view part = bytes.substr(0, kCopyBytes - offset % kCopyBytes);
    if (!copy(offset, part)) has_failed_ = true;
    offset += part.size();
    bytes.remove_prefix(part.size());
  }
  return !has_failed_;
}

// Null if that fails.
std::shared_ptr<char> MappedOutput::map(std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  const ChainMeter::Exclusive mapping(&meter_, ChainMeter::Section::output);
  Window& window = windows_[number % kWindows];
  if (window.pages && window.number == number) return window.pages;
  void* const pages = mmap(nullptr, kWindowBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.fd(),
                           static_cast<off_t>(number * kWindowBytes));
  if (pages == MAP_FAILED) return nullptr;
  window = {number, {static_cast<char*>(pages), [](char* start) { munmap(start, kWindowBytes); }}};
  return window.pages;
}

// The kernel does the copying, so a full or failing disk gives an error and never SIGBUS.
bool MappedOutput::copy(std::uint64_t offset, std::string_view bytes) {
  const std::shared_ptr<char> window = map(offset / kWindowBytes);
  if (!window) return false;
  char* const place = window.get() + offset % kWindowBytes;
  const iovec from{const_cast<char*>(bytes.data()), bytes.size()};
  const iovec to{place, bytes.size()};
  const ssize_t copied = process_vm_writev(getpid(), &from, 1, &to, 1, 0);
  const std::size_t lead = offset % getpagesize();
  madvise(place - lead, lead + bytes.size(), MADV_DONTNEED);  // The file keeps the bytes.
  return copied == std::ssize(bytes);
}

void MappedOutput::finish(std::uint64_t size) {
  windows_ = {};
  if (ftruncate(file_.fd(), static_cast<off_t>(size)) != 0) {
    throw file_.write_failure(errno);
  }
}

}  // namespace spillway
