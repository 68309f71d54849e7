// Ownership of the structs of Arrow's C interfaces.
#pragma once

namespace spillway::columnar {

// Releases what it has been filled with, unless that has been moved on.
template <typename Struct>
struct Owned : Struct {
  Owned() : Struct() {}
  // Moves it here, as the interfaces do.
  explicit Owned(Struct* source) : Struct(*source) { source->release = nullptr; }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

// The release callback of a struct whose private data is a `Private`.
template <typename Private, typename Struct>
void release_exported(Struct* exported) {
  delete static_cast<Private*>(exported->private_data);
  exported->release = nullptr;
}

}  // namespace spillway::columnar
