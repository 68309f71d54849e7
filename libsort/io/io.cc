#include "libsort/io/io.h"

#include <poll.h>

#include <array>
#include <cassert>
#include <cerrno>
#include <utility>

#include "libsort/base/errors.h"

namespace spillway {

void Transfer::start_read(const File& file, std::span<char> into, std::uint64_t offset) {
  start(file, {false, file.fd(), into.data(), into.size(), offset, this});
}

void Transfer::start_write(const File& file, std::string_view bytes, std::uint64_t offset) {
  start(file, {true, file.fd(), const_cast<char*>(bytes.data()), bytes.size(), offset, this});
}

void Transfer::start(const File& file, const IoQueue::Request& request) {
  assert(!pending_);
  file_ = &file;
  rest_ = request;
  moved_bytes_ = 0;
  error_number_ = 0;
  if (rest_.size == 0) return;
  queue_.submit(rest_);
  pending_ = true;
}

void Transfer::complete(std::int64_t result) noexcept {
  if (result > 0) {
    if (rest_.writes && rest_.offset != kStreamOffset) file_->note_written(rest_.offset, result);
    moved_bytes_ += result;
    rest_.data += result;
    rest_.size -= result;
    if (rest_.offset != kStreamOffset) rest_.offset += result;
    pending_ = rest_.size > 0;
  } else if (result == -EAGAIN) {  // Another process has made a shared pipe non-blocking.
    pollfd readiness{.fd = rest_.fd, .events = static_cast<short>(rest_.writes ? POLLOUT : POLLIN)};
    poll(&readiness, 1, -1);
  } else if (result != -EINTR && result != -ECANCELED) {  // Cancelled: its submitter has exited.
    error_number_ = result == 0 && rest_.writes ? ENOSPC : static_cast<int>(-result);
    pending_ = false;
  }
  try {
    if (pending_) queue_.submit(rest_);
  } catch (...) {  // This may be the wait of another transfer, or a destructor.
    error_number_ = EIO;
    pending_ = false;
  }
}

void Transfer::settle() noexcept {
  while (pending_) {
    const IoQueue::Completion completion = queue_.reap();
    static_cast<Transfer*>(completion.tag)->complete(completion.result);
  }
}

std::size_t Transfer::wait() {
  settle();
  if (error_number_ == 0) return moved_bytes_;
  std::string action = (rest_.writes ? "cannot write " : "cannot read ") + file_->name();
  if (rest_.offset != kStreamOffset) action += " at offset " + std::to_string(rest_.offset);
  throw file_->failure(action, std::exchange(error_number_, 0));
}

std::size_t read_fully(IoQueue& queue, const File& file, std::span<char> into,
                       std::uint64_t offset) {
  Transfer transfer(queue);
  transfer.start_read(file, into, offset);
  return transfer.wait();
}

void write_fully(IoQueue& queue, const File& file, std::string_view bytes, std::uint64_t offset) {
  Transfer transfer(queue);
  transfer.start_write(file, bytes, offset);
  transfer.wait();
}

std::string read_small_file(const std::string& path, std::size_t most_bytes) {
  return read_small_file(File::open_input(path), most_bytes);
}

std::string read_small_file(const File& file, std::size_t most_bytes) {
  std::string text;
  std::array<char, 16384> piece;
  while (const std::size_t count = read_fully(plain_queue(), file, piece, kStreamOffset)) {
    if (text.append(piece.data(), count).size() <= most_bytes) continue;
    throw Error(ErrorCode::limit,
                file.name() + " is over the limit of " + std::to_string(most_bytes) + " bytes");
  }
  return text;
}

}  // namespace spillway
