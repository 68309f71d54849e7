// Memory straight from the kernel. Unlike the heap's, it is aligned for direct I/O, costs nothing
// until it is touched, grows without a copy and leaves the process the moment it is freed. The
// memory budget relies on all four.
#pragma once

#include <cstddef>
#include <utility>

namespace spillway {

// Zeroed bytes, followed by kSlackBytes that size() does not count.
class Pages {
 public:
  Pages() = default;
  explicit Pages(std::size_t size) { resize(size); }
  Pages(Pages&& other) noexcept { swap(other); }
  Pages& operator=(Pages&& other) noexcept {
    Pages(std::move(other)).swap(*this);
    return *this;
  }
  ~Pages();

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

  // Gives the whole pages in [begin, end) back to the kernel. Their contents are lost.
  void discard(std::size_t begin, std::size_t end);

  // Asks for huge pages past the start, where a small job would pay to zero one that it never uses.
  void prefer_huge_pages();

  void swap(Pages& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

 private:
  char* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace spillway
