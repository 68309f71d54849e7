#include "tests/faults/system.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <new>

namespace spillway::test {
namespace {

std::atomic<const Interceptor::Judge*> current_judge = nullptr;
std::atomic<std::int64_t> live_blocks = 0;
std::atomic<std::int64_t> live_mappings = 0;

bool refuses(Call call, int fd = -1) {
  thread_local bool is_judging = false;
  const Interceptor::Judge* const judge = current_judge;
  if (judge == nullptr || is_judging) return false;
  is_judging = true;
  const bool refused = (*judge)(call, fd);
  is_judging = false;
  if (refused) errno = call == Call::allocation ? ENOMEM : call == Call::write ? ENOSPC : EIO;
  return refused;
}

void* counted(void* block) {
  live_blocks += block != nullptr ? 1 : 0;
  return block;
}

void* allocate(std::size_t size, std::align_val_t alignment = std::align_val_t{16}) {
  void* block = nullptr;
  if (refuses(Call::allocation) || posix_memalign(&block, static_cast<std::size_t>(alignment),
                                                  size + (size == 0 ? 1 : 0)) != 0) {
    throw std::bad_alloc();
  }
  return counted(block);
}

void* allocate_or_null(std::size_t size) {
  return refuses(Call::allocation) ? nullptr : counted(std::malloc(size));
}

void deallocate(void* block) {
  live_blocks -= block != nullptr ? 1 : 0;
  std::free(block);
}

}  // namespace

std::ostream& operator<<(std::ostream& out, Call call) {
  constexpr std::array kNames = {"open", "read", "write", "sync", "rename", "allocation"};
  return out << kNames.at(static_cast<std::size_t>(call));
}

Interceptor::Interceptor(Judge judge) : judge_(std::move(judge)) { current_judge = &judge_; }
Interceptor::~Interceptor() { current_judge = nullptr; }

Holdings Holdings::now() {
  const std::int64_t descriptors =
      std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  return {live_blocks, live_mappings, descriptors};
}

std::ostream& operator<<(std::ostream& out, const Holdings& holdings) {
  return out << holdings.heap_blocks << " heap blocks, " << holdings.mappings << " mappings and "
             << holdings.descriptors << " descriptors";
}

}  // namespace spillway::test

using spillway::test::allocate;
using spillway::test::allocate_or_null;
using spillway::test::Call;
using spillway::test::deallocate;
using spillway::test::live_mappings;
using spillway::test::refuses;

void* operator new(std::size_t size) { return allocate(size); }
void* operator new[](std::size_t size) { return allocate(size); }
void* operator new(std::size_t size, std::align_val_t unit) { return allocate(size, unit); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return allocate_or_null(size);
}
void operator delete(void* block) noexcept { deallocate(block); }
void operator delete[](void* block) noexcept { deallocate(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { deallocate(block); }
void operator delete[](void* block, std::size_t /*size*/) noexcept { deallocate(block); }
void operator delete(void* block, std::align_val_t /*unit*/) noexcept { deallocate(block); }
void operator delete(void* block, std::size_t /*size*/, std::align_val_t /*unit*/) noexcept {
  deallocate(block);
}

// The linker's --wrap dictates these names.
// NOLINTBEGIN(clang-diagnostic-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)
#define SPILLWAY_WRAP(name, call, fd, parameters, arguments) \
  decltype(name) __real_##name;                              \
  auto __wrap_##name parameters { return refuses(Call::call, fd) ? -1 : __real_##name arguments; }

extern "C" {

// clang-format off
SPILLWAY_WRAP(open, open, -1, (const char* path, int flags, mode_t mode), (path, flags, mode))
SPILLWAY_WRAP(read, read, fd, (int fd, void* to, size_t size), (fd, to, size))
SPILLWAY_WRAP(pread, read, fd, (int fd, void* to, size_t size, off_t at), (fd, to, size, at))
SPILLWAY_WRAP(pwrite, write, fd, (int fd, void* from, size_t size, off_t at), (fd, from, size, at))
SPILLWAY_WRAP(sendfile, write, to, (int to, int from, off_t* at, size_t size), (to, from, at, size))
SPILLWAY_WRAP(fallocate, write, fd, (int fd, int how, off_t at, off_t size), (fd, how, at, size))
SPILLWAY_WRAP(fsync, sync, fd, (int fd), (fd))
SPILLWAY_WRAP(rename, rename, -1, (const char* from, const char* to), (from, to))
SPILLWAY_WRAP(renameat, rename, -1, (int a, const char* from, int b, const char* to),
              (a, from, b, to))
SPILLWAY_WRAP(linkat, rename, -1, (int a, const char* from, int b, const char* to, int flags),
              (a, from, b, to, flags))
// clang-format on

decltype(mmap) __real_mmap;
void* __wrap_mmap(void* at, size_t size, int access, int flags, int fd, off_t offset) {
  void* const address =
      refuses(Call::allocation) ? MAP_FAILED : __real_mmap(at, size, access, flags, fd, offset);
  live_mappings += address != MAP_FAILED ? 1 : 0;
  return address;
}

decltype(mremap) __real_mremap;
void* __wrap_mremap(void* at, size_t old_size, size_t size, int flags) {
  return refuses(Call::allocation) ? MAP_FAILED : __real_mremap(at, old_size, size, flags);
}

decltype(munmap) __real_munmap;
int __wrap_munmap(void* at, size_t size) {
  --live_mappings;
  return __real_munmap(at, size);
}
}
// NOLINTEND(clang-diagnostic-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)
