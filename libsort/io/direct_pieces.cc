#include "libsort/io/direct_pieces.h"

#include <fcntl.h>
#include <unistd.h>

#include "libsort/base/bytes.h"
#include "libsort/base/system_calls.h"

namespace spillway {
namespace {

bool is_mostly_cached(const File& file, std::uint64_t size) {
  constexpr std::uint64_t kProbes = 16;
  hint(posix_fadvise(file.fd(), 0, 0, POSIX_FADV_RANDOM));  // Or each miss would start a long read.
  std::uint64_t hits = 0;
  for (std::uint64_t probe = 1; probe <= kProbes; ++probe) {
    char byte = 0;
    hits += file.read_if_cached({&byte, 1}, spread(probe, size)) ? 1 : 0;
  }
  hint(posix_fadvise(file.fd(), 0, 0, POSIX_FADV_NORMAL));
  return 2 * hits > kProbes;
}

}  // namespace

bool DirectPieces::try_to_bypass_cache(const File& file, const PieceLayout& layout) {
  const auto size = static_cast<std::uint64_t>(file.status().st_size);
  if (layout.headroom_bytes % kDirectAlignment != 0 || layout.piece_bytes < kDirectAlignment ||
      size < 8 * layout.piece_bytes || file.is_in_memory() || is_mostly_cached(file, size) ||
      !file.set_direct(true)) {
    return false;
  }
  // Some file systems accept the flag and refuse the first transfer.
  const Pages page(kDirectAlignment);
  if (pread(file.fd(), page.data(), page.size(), 0) > 0) return true;
  if (!file.set_direct(false)) throw file.read_failure(errno);
  return false;
}

DirectPieces::DirectPieces(IoQueue& queue, File file, const PieceLayout& layout, unsigned depth,
                           std::atomic<std::uint64_t>& read_bytes)
    : queue_(queue),
      file_(std::move(file)),
      change_check_(file_),
      layout_(layout),
      depth_(depth),
      read_bytes_(read_bytes) {}

void DirectPieces::skip(std::uint64_t bytes) {
  unwanted_bytes_ = bytes % kDirectAlignment;
  requested_to_ = bytes - unwanted_bytes_;
}

std::size_t DirectPieces::next(Pages& buffer, std::size_t wanted_bytes) {
  if (at_end_) return 0;
  const std::size_t size =
      std::max(std::min(wanted_bytes, layout_.piece_bytes) / kDirectAlignment * kDirectAlignment,
               kDirectAlignment);
  start_read(std::move(buffer), size);
  while (reads_.size() <= depth_ && requested_to_ <= change_check_.size_bytes())
    start_read({}, size);

  Read& oldest = reads_.front();
  std::size_t piece_bytes = oldest.transfer.wait();
  at_end_ = piece_bytes < oldest.size;
  buffer = std::move(oldest.buffer);
  reads_.pop_front();
  if (const std::size_t unwanted = std::min(std::exchange(unwanted_bytes_, 0), piece_bytes)) {
    char* const piece = buffer.data() + layout_.headroom_bytes;
    piece_bytes -= unwanted;
    std::memmove(piece, piece + unwanted, piece_bytes);
  }
  read_bytes_ += piece_bytes;
  if (at_end_) {
    reads_.clear();
    change_check_.verify();
  }
  return piece_bytes;
}

void DirectPieces::start_read(Pages buffer, std::size_t size) {
  Read& read = reads_.emplace_back(queue_);
  read.buffer = std::move(buffer);
  read.buffer.resize(layout_.buffer_bytes());
  read.size = size;
  read.transfer.start_read(file_, {read.buffer.data() + layout_.headroom_bytes, size},
                           requested_to_, minus(change_check_.size_bytes(), requested_to_));
  requested_to_ += size;
}

}  // namespace spillway
