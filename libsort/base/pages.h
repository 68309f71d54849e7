// Memory straight from the kernel. Unlike the heap's, it is aligned for direct I/O, costs nothing
// until it is touched, grows without a copy and leaves the process the moment it is freed. The
// memory budget relies on all four.
#pragma once

#include <spillway/host.h>

#include <cstddef>
#include <utility>

namespace spillway {

// Zeroed bytes, followed by kSlackBytes that size() does not count.
class Pages {
 public:
  Pages() = default;
  // With an allocator, which is borrowed, they are only aligned: not zeroed, and never discarded.
  explicit Pages(Allocator* allocator) : allocator_(allocator) {}
  explicit Pages(std::size_t size, Allocator* allocator = nullptr) : allocator_(allocator) {
    resize(size);
  }
  Pages(Pages&& other) noexcept : allocator_(other.allocator_) { swap(other); }
  Pages& operator=(Pages&& other) noexcept {
    Pages(std::move(other)).swap(*this);
    return *this;
  }
  ~Pages() { reset(); }

  [[nodiscard]] char* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  template <typename T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data_);
  }

  // Both keep the contents and may move them.
  void resize(std::size_t size);
  void grow_to(std::size_t size) {
    if (size > size_ || data_ == nullptr) resize(size + size_ / 2);
  }

  void reset() noexcept;

  [[nodiscard]] bool can_discard() const { return allocator_ == nullptr; }
  // Gives the whole pages in [begin, end) back to the kernel. Their contents are lost.
  void discard(std::size_t begin, std::size_t end);

  // Asks for huge pages past the start, where a small job would pay to zero one that it never uses.
  void prefer_huge_pages();

  void swap(Pages& other) noexcept {
    std::swap(allocator_, other.allocator_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

 private:
  Allocator* allocator_ = nullptr;
  char* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace spillway
