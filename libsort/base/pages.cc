#include "libsort/base/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"

namespace spillway {
namespace {

#ifdef __SANITIZE_THREAD__
// ThreadSanitizer does not follow mremap, and would blame a page's next owner for its last one.
constexpr bool kMayRemap = false;
#else
constexpr bool kMayRemap = true;
#endif

std::size_t page_bytes() { return static_cast<std::size_t>(getpagesize()); }

std::size_t mapped_bytes(std::size_t size) { return round_up(size + kSlackBytes, page_bytes()); }

}  // namespace

Pages::~Pages() {
  if (data_ != nullptr) munmap(data_, mapped_bytes(size_));
}

void Pages::resize(std::size_t size) {
  if (data_ != nullptr && size == size_) return;
  const bool remap = kMayRemap && data_ != nullptr;
  void* const address = remap
                            ? mremap(data_, mapped_bytes(size_), mapped_bytes(size), MREMAP_MAYMOVE)
                            : mmap(nullptr, mapped_bytes(size), PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED) {
    const int error_number = errno;
    throw system_failure("cannot allocate " + in_mebibytes(size), error_number);
  }
  if (!remap && data_ != nullptr) {
    std::memcpy(address, data_, std::min(size, size_));
    munmap(data_, mapped_bytes(size_));
  }
  data_ = static_cast<char*>(address);
  size_ = size;
}

void Pages::discard(std::size_t begin, std::size_t end) {
  begin = round_up(begin, page_bytes());
  end -= end % page_bytes();
  if (begin < end) madvise(data_ + begin, end - begin, MADV_DONTNEED);
}

void Pages::prefer_huge_pages() {
  constexpr std::size_t kSmallStart = 4 * kMiB;
  if (size_ > kSmallStart) madvise(data_ + kSmallStart, size_ - kSmallStart, MADV_HUGEPAGE);
}

}  // namespace spillway
