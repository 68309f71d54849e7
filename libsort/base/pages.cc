#include "libsort/base/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"
#include "libsort/base/system_calls.h"

namespace spillway {
namespace {

#ifdef SPILLWAY_THREAD_SANITIZER
// ThreadSanitizer does not follow mremap, and would blame a page's next owner for its last one.
constexpr bool kMayRemap = false;
#else
constexpr bool kMayRemap = true;
#endif

std::size_t page_bytes() { return static_cast<std::size_t>(getpagesize()); }

std::size_t mapped_bytes(std::size_t size) { return round_up(size + kSlackBytes, page_bytes()); }

void* checked(void* address, std::size_t size) {
  if (address != MAP_FAILED && address != nullptr) return address;
  const int error_number = address == nullptr ? ENOMEM : errno;
  throw system_failure("cannot allocate " + in_mebibytes(size), error_number);
}

}  // namespace

void Pages::reset() noexcept {
  if (data_ == nullptr) return;
  if (allocator_ != nullptr) {
    allocator_->deallocate(data_, mapped_bytes(size_));
  } else {
    clean_up(munmap(data_, mapped_bytes(size_)));
  }
  data_ = nullptr;
  size_ = 0;
}

void Pages::resize(std::size_t size) {
  if (data_ != nullptr && size == size_) return;
  const std::size_t bytes = mapped_bytes(size);
  void* address = nullptr;
  if (kMayRemap && data_ != nullptr && allocator_ == nullptr) {
    address = checked(mremap(data_, mapped_bytes(size_), bytes, MREMAP_MAYMOVE), size);
  } else {
    address =
        checked(allocator_ != nullptr ? allocator_->allocate(bytes)
                                      : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
                size);
    if (data_ != nullptr) std::memcpy(address, data_, std::min(size, size_));
    reset();
  }
  data_ = static_cast<char*>(address);
  size_ = size;
}

void Pages::discard(std::size_t begin, std::size_t end) {
  begin = round_up(begin, page_bytes());
  end -= end % page_bytes();
  if (can_discard() && begin < end) hint(madvise(data_ + begin, end - begin, MADV_DONTNEED));
}

void Pages::prefer_huge_pages() {
  constexpr std::size_t kSmallStart = 4 * kMiB;
  if (allocator_ != nullptr || size_ <= kSmallStart) return;
  hint(madvise(data_ + kSmallStart, size_ - kSmallStart, MADV_HUGEPAGE));
}

}  // namespace spillway
