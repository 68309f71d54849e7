// Buffers that take turns: one is filled while the others are being written.
#pragma once

#include <deque>

#include "libsort/base/pages.h"
#include "libsort/io/io.h"

namespace spillway {

class WriteBehind {
 public:
  WriteBehind(IoQueue& queue, std::size_t buffer_bytes, unsigned depth,
              Allocator* allocator = nullptr)
      : queue_(queue), allocator_(allocator), buffer_bytes_(buffer_bytes), depth_(depth) {
    buffers_.emplace_back(queue_, Pages(buffer_bytes_, allocator_));
  }

  // The buffer to fill.
  [[nodiscard]] char* buffer() const { return buffers_[current_].buffer.data(); }
  [[nodiscard]] std::size_t buffer_bytes() const { return buffer_bytes_; }

  // Starts writing the first `size` bytes of buffer(), which then names another, free buffer.
  // Writes to a stream end before this returns, since two in flight could pass each other.
  void write(const File& file, std::size_t size, std::uint64_t offset) {
    buffers_[current_].transfer.start_write(file, {buffer(), size}, offset);
    if (offset != kStreamOffset) current_ = (current_ + 1) % depth_;
    if (current_ == buffers_.size())
      buffers_.emplace_back(queue_, Pages(buffer_bytes_, allocator_));
    buffers_[current_].transfer.wait();
  }

  // Waits for all writes, and throws if one failed.
  void drain() {
    for (WriteBuffer& each : buffers_) each.transfer.wait();
  }

 private:
  struct WriteBuffer {
    WriteBuffer(IoQueue& queue, Pages its_buffer)
        : buffer(std::move(its_buffer)), transfer(queue) {}
    Pages buffer;
    Transfer transfer;  // Declared last, so it ends before the buffer is freed.
  };

  IoQueue& queue_;
  Allocator* allocator_;
  std::size_t buffer_bytes_;
  unsigned depth_;
  std::deque<WriteBuffer> buffers_;
  std::size_t current_ = 0;
};

}  // namespace spillway
