// Reads and writes, over the IoQueue of <spillway/host.h>, through which all records pass.
//
// A back end only starts single system calls and reports their results. Short transfers, retries
// and error messages are handled here, once, for all of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include <spillway/host.h>
#include <spillway/settings.h>

#include "libsort/base/stage_time.h"
#include "libsort/io/file.h"

namespace spillway {

std::unique_ptr<Io> make_io(IoBackend backend);

// Stands for plain system calls. A Transfer on it makes them itself and puts nothing in the queue,
// so all threads may use it at once.
IoQueue& plain_queue();

// Whether this process may use io_uring. Finding out costs a ring.
bool uring_is_available();

// The kernel moves a little less than 2 GiB in one call.
constexpr std::size_t kMostBytesPerCall = std::size_t{1} << 30;

// Carries out `request` with a plain system call.
IoQueue::Completion perform(const IoQueue::Request& request) noexcept;

// How far a read or a write has come.
class TransferState {
 public:
  TransferState() = default;
  TransferState(const File& file, const IoQueue::Request& request,
                std::size_t enough_bytes = SIZE_MAX)
      : file_(&file), rest_(request), enough_bytes_(enough_bytes) {}

  // What has not been moved yet.
  [[nodiscard]] const IoQueue::Request& rest() const { return rest_; }
  [[nodiscard]] std::size_t moved_bytes() const { return moved_bytes_; }

  [[nodiscard]] SortStage stage() const;

  // Takes the result of one system call. Returns true if rest() is to be submitted again.
  bool advance(std::int64_t result) noexcept;

  [[nodiscard]] bool has_failed() const { return error_number_ != 0; }
  void throw_if_failed() const;

 private:
  const File* file_ = nullptr;
  IoQueue::Request rest_;
  std::size_t enough_bytes_ = SIZE_MAX;
  std::size_t moved_bytes_ = 0;
  int error_number_ = 0;
};

// One read or write at a time, carried through to its end. The bytes and the file must stay
// until wait() or the destructor has returned: the kernel may be using them.
class Transfer {
 public:
  explicit Transfer(IoQueue& queue) : queue_(queue) {}
  Transfer(const Transfer&) = delete;  // Not movable either: completions point at *this.
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { settle(); }

  // A short read is not continued once it has `enough_bytes`. A direct read of a file's end needs
  // that, since it cannot go on from an offset that is not aligned.
  void start_read(const File& file, std::span<char> into, std::uint64_t offset,
                  std::size_t enough_bytes = SIZE_MAX);
  void start_write(const File& file, std::string_view bytes, std::uint64_t offset);

  // Returns the bytes moved, which fall short only when a read meets the end of the file.
  std::size_t wait();
  // Waits without a result.
  void settle() noexcept;

 private:
  void start(const TransferState& state);
  void complete(std::int64_t result) noexcept;

  IoQueue& queue_;
  TransferState state_;
  bool pending_ = false;
};

// Transfers that the caller waits for.
std::size_t read_fully(IoQueue& queue, const File& file, std::span<char> into,
                       std::uint64_t offset);
void write_fully(IoQueue& queue, const File& file, std::string_view bytes, std::uint64_t offset);

// All of a file that people write, such as a configuration. Throws Error (limit) past `most_bytes`.
std::string read_small_file(const std::string& path, std::size_t most_bytes);
std::string read_small_file(const File& file, std::size_t most_bytes);

}  // namespace spillway
