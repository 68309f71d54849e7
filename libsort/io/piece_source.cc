#include "libsort/io/piece_source.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "libsort/base/bytes.h"
#include "libsort/base/system_calls.h"

namespace spillway {

ReadAhead::ReadAhead(IoQueue& queue, File file, const PieceLayout& layout, unsigned depth)
    : queue_(queue),
      file_(std::make_shared<File>(std::move(file))),
      change_check_(*file_),
      layout_(layout),
      depth_(depth) {
  claim_rest();
  if (claimed_to_ > layout_.piece_bytes)
    hint(posix_fadvise(file_->fd(), 0, 0, POSIX_FADV_SEQUENTIAL));
}

ReadAhead::~ReadAhead() {
  if (delivered_to_ == claimed_to_) return;
  // Gives back what it did not read. A file that could seek forwards can seek back.
  std::ignore = lseek(file_->fd(), -static_cast<off_t>(claimed_to_ - delivered_to_), SEEK_CUR);
}

// A relative seek is atomic, and its result tells where the position really was. If another reader
// has moved it meanwhile, the seek goes too far, and another relative one takes that back.
void ReadAhead::claim_rest() {
  const auto size = static_cast<off_t>(change_check_.size_bytes());
  const off_t seen = size > 0 ? lseek(file_->fd(), 0, SEEK_CUR) : -1;
  if (seen < 0 || seen >= size) return;
  const off_t reached = lseek(file_->fd(), size - seen, SEEK_CUR);
  if (reached < 0) return;
  const off_t start = reached - (size - seen);
  const off_t end = std::clamp(size, start, reached);
  if (reached > end && lseek(file_->fd(), end - reached, SEEK_CUR) < 0)
    throw file_->failure("cannot seek in " + file_->name(), errno);
  requested_to_ = delivered_to_ = start;
  claimed_to_ = end;
}

std::size_t ReadAhead::next(Pages& buffer, std::size_t wanted_bytes) {
  if (at_end_) return 0;
  wanted_bytes = std::min(wanted_bytes, layout_.piece_bytes);
  std::size_t size = delivered_to_ < claimed_to_ ? next_of_claim(buffer, wanted_bytes) : 0;
  if (ends_with_claim_) {
    at_end_ |= delivered_to_ == claimed_to_;
  } else if (delivered_to_ == claimed_to_ && size < wanted_bytes) {
    buffer.resize(layout_.buffer_bytes());
    // Not through a ring, whose reads do not lock the position.
    const std::span room(buffer.data() + layout_.headroom_bytes + size, wanted_bytes - size);
    size += read_fully(plain_queue(), *file_, room, kStreamOffset);
    at_end_ = size < wanted_bytes;
  }
  if (at_end_) {
    reads_.clear();
    change_check_.verify();
  }
  return size;
}

std::size_t ReadAhead::next_of_claim(Pages& buffer, std::size_t wanted_bytes) {
  if (requested_to_ < claimed_to_) start_read(std::move(buffer), wanted_bytes);
  while (reads_.size() < depth_ && requested_to_ < claimed_to_) start_read({}, wanted_bytes);

  Read& oldest = reads_.front();
  const std::size_t size = oldest.transfer.wait();
  buffer = std::move(oldest.buffer);
  at_end_ = size < oldest.size;  // It has shrunk, or it overstates its size, as under /sys.
  reads_.pop_front();
  delivered_to_ += size;
  return size;
}

std::optional<FileStretch> ReadAhead::hand_over(std::size_t wanted_bytes,
                                                std::size_t least_left_bytes,
                                                const Excess& excess) {
  constexpr std::size_t kPiecesBetweenMisses = 64;  // A miss disturbs the kernel's read-ahead.
  std::array<char, 4 * kKiB + kSlackBytes> buffer;
  const std::span<char> last(buffer.data(), 4 * kKiB);
  const std::uint64_t end = delivered_to_ + wanted_bytes;
  if (end + least_left_bytes >= claimed_to_ || end < next_probe_at_ ||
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

void ReadAhead::end_at(std::uint64_t offset) {
  claimed_to_ = std::clamp(offset, delivered_to_, claimed_to_);
  ends_with_claim_ = true;
}

void ReadAhead::skip(std::uint64_t bytes) {
  if (delivered_to_ + bytes > claimed_to_) file_->seek(delivered_to_ + bytes);
  requested_to_ = delivered_to_ = std::min(delivered_to_ + bytes, claimed_to_);
}

void ReadAhead::start_read(Pages buffer, std::size_t wanted_bytes) {
  Read& read = reads_.emplace_back(queue_);
  read.buffer = std::move(buffer);
  read.buffer.resize(layout_.buffer_bytes());
  read.size = std::min<std::uint64_t>(wanted_bytes, claimed_to_ - requested_to_);
  read.transfer.start_read(*file_, {read.buffer.data() + layout_.headroom_bytes, read.size},
                           requested_to_);
  requested_to_ += read.size;
}

}  // namespace spillway
