#include "libsort/io/piece_source.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "libsort/base/bytes.h"

namespace spillway {

ReadAhead::ReadAhead(IoQueue& queue, File file, const PieceLayout& layout, unsigned depth)
    : queue_(queue),
      file_(std::make_shared<File>(std::move(file))),
      layout_(layout),
      depth_(depth) {
  // A size of 0 may be false, as it is under /proc. Such a file is read like a pipe.
  size_at_open_ = file_->status().st_size;
  if (const auto position = file_->position(); position && size_at_open_ > 0) {
    requested_to_ = delivered_to_ = *position;
    if (size_at_open_ > layout_.piece_bytes)
      posix_fadvise(file_->fd(), 0, 0, POSIX_FADV_SEQUENTIAL);
  }
}

std::size_t ReadAhead::next(Pages& buffer, std::size_t wanted_bytes) {
  if (at_end_) return 0;
  wanted_bytes = std::min(wanted_bytes, layout_.piece_bytes);
  start_read(std::move(buffer), wanted_bytes);
  while (reads_.size() < depth_ && requested_to_ < size_at_open_) start_read({}, wanted_bytes);

  Read& oldest = reads_.front();
  const std::size_t size = oldest.transfer.wait();
  buffer = std::move(oldest.buffer);
  at_end_ = size < oldest.size;
  reads_.pop_front();
  if (!at_end_ && delivered_to_ == 0 && requested_to_ == kStreamOffset) file_->widen_pipe();
  delivered_to_ += size;
  if (at_end_) finish();
  return size;
}

std::optional<FileStretch> ReadAhead::hand_over(std::size_t wanted_bytes, const Excess& excess) {
  constexpr std::size_t kPiecesBetweenMisses = 64;  // A miss disturbs the kernel's read-ahead.
  std::array<char, 4 * kKiB> last;
  const std::uint64_t end = delivered_to_ + wanted_bytes;
  if (requested_to_ == kStreamOffset || end >= size_at_open_ || end < next_probe_at_ ||
      wanted_bytes <= last.size()) {
    return std::nullopt;
  }
  std::optional<std::size_t> kept_back;
  if (file_->read_if_cached(last, end - last.size()))
    kept_back = excess({last.data(), last.size()});
  if (!kept_back) {
    next_probe_at_ = end + kPiecesBetweenMisses * wanted_bytes;
    return std::nullopt;
  }
  reads_.clear();
  FileStretch stretch{file_, delivered_to_, wanted_bytes - *kept_back};
  requested_to_ = delivered_to_ += stretch.size;
  return stretch;
}

void ReadAhead::skip(std::uint64_t bytes) {
  if (requested_to_ == kStreamOffset) return file_->seek(bytes);
  requested_to_ = delivered_to_ += bytes;
}

void ReadAhead::start_read(Pages buffer, std::size_t size) {
  Read& read = reads_.emplace_back(queue_);
  read.buffer = std::move(buffer);
  read.buffer.resize(layout_.buffer_bytes());
  read.size = size;
  read.transfer.start_read(*file_, {read.buffer.data() + layout_.headroom_bytes, size},
                           requested_to_);
  if (requested_to_ != kStreamOffset) requested_to_ += size;
}

void ReadAhead::finish() {
  reads_.clear();
  if (requested_to_ == kStreamOffset) return;
  if (delivered_to_ < size_at_open_ &&
      static_cast<std::uint64_t>(file_->status().st_size) < size_at_open_) {
    throw shrank_error(*file_, delivered_to_);
  }
  file_->seek(delivered_to_);  // Whoever shares the descriptor expects it to have been read.
}

}  // namespace spillway
