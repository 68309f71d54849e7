// Bytes that grow at their end. They come from the heap and not from the host's allocator, because
// an exported array may outlive the sorter and its host.
#pragma once

#include <cstdlib>
#include <memory>
#include <tuple>
#include <utility>

#include "libsort/base/bytes.h"

namespace spillway::columnar {

// Slack follows its bytes.
class Buffer {
 public:
  [[nodiscard]] char* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }

  // Returns the place of that many new bytes.
  char* extend(std::size_t bytes) {
    if (size_ + bytes >= capacity_) [[unlikely]] {
      reallocate(std::max({2 * capacity_, size_ + bytes + 1, expected_bytes_}));
    }
    return data() + std::exchange(size_, size_ + bytes);
  }
  template <typename T>
  void push(T value) {
    store(extend(sizeof value), value);
  }
  // A little-endian integer of that width.
  void push_integer(std::uint64_t value, std::size_t width) { store(extend(width), value); }
  void clear() { size_ = 0; }

  // Gives its bytes away, never as null, and expects about as many again.
  Buffer take() {
    if (capacity_ == 0 || capacity_ > size_ + size_ / 4) reallocate(size_);
    Buffer taken = std::exchange(*this, {});
    expected_bytes_ = taken.size_ + taken.size_ / 8;
    return taken;
  }

 private:
  struct Free {
    void operator()(char* bytes) const { std::free(bytes); }
  };

  [[gnu::noinline]] void reallocate(std::size_t capacity) {
    void* const moved = std::realloc(data_.get(), capacity + kSlackBytes);
    if (moved == nullptr) throw std::bad_alloc();
    std::ignore = data_.release();
    data_.reset(static_cast<char*>(moved));
    capacity_ = capacity;
  }

  std::unique_ptr<char, Free> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  std::size_t expected_bytes_ = 0;
};

}  // namespace spillway::columnar
