#include "libsort/io/change_check.h"

#include <algorithm>
#include <thread>

#include "libsort/io/io.h"

namespace spillway {

ChangeCheck::ChangeCheck(const File& file) : file_(file) {
  const struct stat status = file.status();
  if (!S_ISREG(status.st_mode) || status.st_size == 0) return;
  size_bytes_ = status.st_size;
  modified_ = status.st_mtim;
  tail_ = read_tail();
}

// It reads whole pages, since the file may be open for direct I/O.
ChangeCheck::Tail ChangeCheck::read_tail() const {
  Tail tail{};
  const std::size_t size = std::min<std::uint64_t>(tail.size(), size_bytes_);
  const std::uint64_t start = size_bytes_ - size;
  const std::size_t lead = start % kDirectAlignment;
  alignas(kDirectAlignment) std::array<char, 2 * kDirectAlignment> pages{};
  Transfer transfer(plain_queue());
  transfer.start_read(file_, pages, start - lead, lead + size);
  transfer.wait();
  std::copy_n(pages.begin() + lead, size, tail.begin());
  return tail;
}

bool ChangeCheck::was_rewritten(const struct stat& status) const {
  if (static_cast<std::uint64_t>(status.st_size) > size_bytes_) return read_tail() != tail_;
  return status.st_mtim.tv_sec != modified_.tv_sec || status.st_mtim.tv_nsec != modified_.tv_nsec;
}

void ChangeCheck::verify() const {
  if (size_bytes_ == 0) return;
  const struct stat status = file_.status();
  if (static_cast<std::uint64_t>(status.st_size) < size_bytes_) {
    throw shrank_error(file_, status.st_size);
  }
  if (!was_rewritten(status)) return;
  // An append sets the time before it sets the size, so let one that is under way finish.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  if (!was_rewritten(file_.status())) return;
  throw Error(ErrorCode::io,
              file_.name() + " changed while it was being read; try again once it is complete");
}

}  // namespace spillway
