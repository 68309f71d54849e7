// Writes pool blocks behind the threads that fill them, and frees each when it is written.
#pragma once

#include <list>

#include "libsort/io/block_pool.h"
#include "libsort/io/shared_queue.h"

namespace spillway {

// Thread-safe. Once a write has failed, every call throws its error. Destroying it waits for the
// writes in flight.
class WriteQueue {
 public:
  using Counter = std::atomic<std::uint64_t>;

  // Borrows `queue`, and `latencies`, which may be null.
  WriteQueue(SharedQueue& queue, std::size_t most_blocks, LatencyMeter* latencies = nullptr)
      : queue_(queue), latencies_(latencies), most_blocks_(most_blocks) {}
  WriteQueue(const WriteQueue&) = delete;
  WriteQueue& operator=(const WriteQueue&) = delete;
  ~WriteQueue() { settle(); }

  // Starts writing the first `size` bytes of `block`, which count towards `*in_flight` meanwhile.
  // Returns how many seconds it had to wait for earlier writes first.
  double write(const File& file, BlockPool::Block block, std::size_t size, std::uint64_t offset,
               Counter* in_flight = nullptr);

  void set_limit(std::size_t most_blocks);
  // Waits until it is within a limit that has been lowered.
  void await_limit();
  // Waits until all of `file` before `end` has been written.
  void await(const File& file, std::uint64_t end);
  // Waits for the writes that were started before the call.
  void flush();
  // The same, without a result.
  void settle() noexcept;

 private:
  struct Write final : SharedQueue::Operation {
    explicit Write(WriteQueue& its_owner) : owner(its_owner) {}
    void on_end() noexcept override;

    WriteQueue& owner;
    std::list<Write>::iterator place;
    std::uint64_t number = 0;
    BlockPool::Block block;
    std::size_t size = 0;
    Counter* in_flight = nullptr;
  };

  template <typename Done>
  void wait(SharedQueue::Lock& lock, Done done) noexcept;
  void await_earlier(SharedQueue::Lock& lock) noexcept;

  SharedQueue& queue_;
  LatencyMeter* const latencies_;

  // Guarded by the queue's lock.
  std::size_t most_blocks_;
  std::list<Write> pending_;  // Oldest first.
  std::list<Write> spare_;
  std::uint64_t started_ = 0;
  std::optional<TransferState> failed_;
};

}  // namespace spillway
