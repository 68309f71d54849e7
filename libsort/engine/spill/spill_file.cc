#include "libsort/engine/spill/spill_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "libsort/base/errors.h"

namespace spillway {

template <typename Move>
void SpillFile::transfer(const IoQueue::Request& request, Move move) const {
  const Stopwatch watch;
  if (emulated_disk_ == nullptr) {
    move();
  } else {
    const StageTime timed(SortStage::temp_files);
    const EmulatedDisk::Clock::time_point end = emulated_disk_->book(request);
    move();
    std::this_thread::sleep_until(end);
  }
  (request.writes ? meter_.storage.write_latencies : read_latencies()).note(watch.seconds());
}

std::size_t SpillFile::read(IoQueue& queue, std::span<char> into, std::uint64_t offset) const {
  std::size_t size = 0;
  transfer({.fd = file_.fd(), .size = into.size(), .offset = offset},
           [&] { size = read_fully(queue, file_, into, offset); });
  return size;
}

void SpillFile::write(IoQueue& queue, std::string_view bytes, std::uint64_t offset) const {
  transfer({.writes = true, .fd = file_.fd(), .size = bytes.size(), .offset = offset},
           [&] { write_fully(queue, file_, bytes, offset); });
}

std::uint64_t SpillFile::extend(std::uint64_t size) {
  meter_.temp_grew(size);
  return std::exchange(size_, size_ + size);
}

bool SpillFile::preallocate(std::uint64_t size, std::uint64_t ahead_bytes, bool keeps_size) {
  if (size_ + size <= allocated_to_) return true;
  for (const std::uint64_t step : {size + ahead_bytes, size}) {
    if (file_.preallocate(size_, size_ + step, keeps_size)) {
      allocated_to_ = size_ + step;
      return true;
    }
  }
  return false;
}

void SpillFile::keep_only(const std::map<std::uint64_t, std::uint64_t>& ranges) {
  for (const auto& [begin, end] : ranges) {
    if (begin > size_) discard(size_, begin - size_, begin - size_);
    meter_.temp_grew(end - begin);
    size_ = end;
  }
  if (ftruncate(file_.fd(), static_cast<off_t>(size_)) != 0) {
    throw file_.write_failure(errno);
  }
}

bool SpillFile::discard(std::uint64_t offset, std::uint64_t size,
                        std::uint64_t already_freed) const {
  if (fallocate(file_.fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
                static_cast<off_t>(size)) != 0) {
    return false;
  }
  meter_.temp_shrank(size - already_freed);
  return true;
}

}  // namespace spillway
