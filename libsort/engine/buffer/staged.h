// Records that a thread has sorted, on their way into the ring.
#pragma once

#include "libsort/engine/buffer/ring.h"

namespace spillway {

class Staged {
 public:
  // Records that are sorted among themselves, and precede any that are left with equal keys.
  struct Part {
    std::size_t begin = 0;
    Usage usage;
  };

  virtual ~Staged() = default;

  // Null unless they are packed.
  [[nodiscard]] virtual const Packing* packing() const { return nullptr; }

  // What has not been taken yet.
  [[nodiscard]] virtual Usage left() const = 0;
  [[nodiscard]] virtual std::size_t longest_record_bytes() const = 0;
  // The one of them that would be taken first.
  [[nodiscard]] virtual Usage earliest() const = 0;

  // Takes as many as fit in `room` and are at most `longest_bytes` each, but at least one.
  virtual Part take(const Room& room, std::size_t longest_bytes) = 0;
  virtual void write(const Part& part, const Reservation& reservation) const = 0;

  // Takes one record. It is not packed, has its trailer, and lasts until the next call.
  virtual std::string_view take_alone() = 0;
};

}  // namespace spillway
