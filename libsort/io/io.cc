#include "libsort/io/io.h"

#include <poll.h>

#include <array>
#include <cassert>
#include <cerrno>
#include <utility>

#include "libsort/base/errors.h"

namespace spillway {

bool TransferState::advance(std::int64_t result) noexcept {
  if (result > 0) {
    if (rest_.writes && rest_.offset != kStreamOffset) file_->note_written(rest_.offset, result);
    moved_bytes_ += result;
    rest_.data += result;
    rest_.size -= result;
    if (rest_.offset != kStreamOffset) rest_.offset += result;
    return rest_.size > 0 && moved_bytes_ < enough_bytes_;
  }
  if (result == -EAGAIN) {  // Another process has made a shared pipe non-blocking.
    pollfd readiness{.fd = rest_.fd, .events = static_cast<short>(rest_.writes ? POLLOUT : POLLIN)};
    if (poll(&readiness, 1, -1) >= 0) return true;
    result = -errno;
  }
  if (result == -EINTR || result == -ECANCELED) return true;  // Its submitter may have exited.
  error_number_ = result == 0 && rest_.writes ? ENOSPC : static_cast<int>(-result);
  return false;
}

void TransferState::throw_if_failed() const {
  if (!has_failed()) return;
  std::string action = (rest_.writes ? "cannot write " : "cannot read ") + file_->name();
  if (rest_.offset != kStreamOffset) action += " at offset " + std::to_string(rest_.offset);
  throw file_->failure(action, error_number_, rest_.writes ? FileAccess::write : FileAccess::read);
}

void Transfer::start_read(const File& file, std::span<char> into, std::uint64_t offset,
                          std::size_t enough_bytes) {
  start({file, {false, file.fd(), into.data(), into.size(), offset, this}, enough_bytes});
}

void Transfer::start_write(const File& file, std::string_view bytes, std::uint64_t offset) {
  start({file, {true, file.fd(), const_cast<char*>(bytes.data()), bytes.size(), offset, this}});
}

SortStage TransferState::stage() const {
  if (file_->is_temporary()) return SortStage::temp_files;
  struct stat status {};
  const bool is_pipe =
      fstat(rest_.fd, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode);
  if (rest_.writes) return is_pipe ? SortStage::output_pipe : SortStage::output_file;
  return is_pipe ? SortStage::input_pipe : SortStage::input_file;
}

void Transfer::start(const TransferState& state) {
  assert(!pending_);
  state_ = state;
  if (state.rest().size == 0) return;
  std::optional<StageTime> timed;
  if (StageMeter::is_on()) timed.emplace(state_.stage());
  if (&queue_ == &plain_queue()) {
    while (state_.advance(perform(state_.rest()).result)) continue;
    return;
  }
  queue_.submit(state.rest());
  pending_ = true;
}

void Transfer::complete(std::int64_t result) noexcept {
  try {
    pending_ = state_.advance(result);
    if (pending_) queue_.submit(state_.rest());
  } catch (...) {  // This may be the wait of another transfer, or a destructor.
    pending_ = state_.advance(-EIO);
  }
}

void Transfer::settle() noexcept {
  std::optional<StageTime> timed;
  if (pending_ && StageMeter::is_on()) timed.emplace(state_.stage());
  while (pending_) {
    const IoQueue::Completion completion = queue_.reap();
    static_cast<Transfer*>(completion.tag)->complete(completion.result);
  }
}

std::size_t Transfer::wait() {
  settle();
  if (state_.has_failed()) std::exchange(state_, {}).throw_if_failed();
  return state_.moved_bytes();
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
