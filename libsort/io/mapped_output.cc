#include "libsort/io/mapped_output.h"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <optional>

#include "libsort/base/bytes.h"

namespace spillway {

// Mapped pages count as the process's memory, so few are mapped at a time.
bool MappedOutput::try_write(std::uint64_t offset, std::string_view bytes) {
  space_.reach(offset + bytes.size());
  for (std::size_t done = 0; done < bytes.size() && !has_failed_; done += kMiB) {
    if (!copy(offset + done, bytes.substr(done, kMiB))) has_failed_ = true;
  }
  return !has_failed_;
}

// The kernel does the copying, so a full or failing disk gives an error and never SIGBUS.
bool MappedOutput::copy(std::uint64_t offset, std::string_view bytes) {
  const std::size_t lead = offset % getpagesize();
  const std::size_t size = lead + bytes.size();
  // Mapping and unmapping take the lock of the address space.
  std::optional<ChainMeter::Exclusive> mapping(std::in_place, &meter_, ChainMeter::Section::output);
  void* const pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.fd(),
                           static_cast<off_t>(offset - lead));
  if (pages == MAP_FAILED) return false;
  mapping.reset();
  const iovec from{const_cast<char*>(bytes.data()), bytes.size()};
  const iovec to{static_cast<char*>(pages) + lead, bytes.size()};
  const ssize_t copied = process_vm_writev(getpid(), &from, 1, &to, 1, 0);
  madvise(pages, size, MADV_DONTNEED);  // Does the slow part of unmapping under a shared lock.
  mapping.emplace(&meter_, ChainMeter::Section::output);
  munmap(pages, size);
  return copied == std::ssize(bytes);
}

void MappedOutput::finish(std::uint64_t size) const {
  if (ftruncate(file_.fd(), static_cast<off_t>(size)) != 0) {
    throw file_.failure("cannot write " + file_.name(), errno);
  }
}

}  // namespace spillway
