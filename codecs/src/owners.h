// Owners of working memory: ours, and the C libraries'.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>
#include <tuple>

#include "failure.h"

namespace spillway::codecs {

template <auto release>
struct Releaser {
  void operator()(auto* state) const { release(state); }
};

template <class State, auto release>
using Owned = std::unique_ptr<State, Releaser<release>>;

template <class State>
State* allocated(State* state) {
  if (state == nullptr) fail_no_memory();
  return state;
}

// Never initialised, so pages that a small stream does not reach cost nothing.
template <class Element = char>
class Buffer {
 public:
  // The first `count` elements. Growing keeps the contents but may move them.
  std::span<Element> first(std::size_t count) {
    if (count > capacity_) {
      void* grown = allocated(std::realloc(elements_.get(), count * sizeof(Element)));
      std::ignore = elements_.release();
      elements_.reset(static_cast<Element*>(grown));
      capacity_ = count;
    }
    return {elements_.get(), count};
  }

  [[nodiscard]] Element* data() const { return elements_.get(); }

 private:
  Owned<Element, std::free> elements_;
  std::size_t capacity_ = 0;
};

}  // namespace spillway::codecs
