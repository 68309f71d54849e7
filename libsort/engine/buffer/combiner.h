// The hook that reduces neighbouring records, in every spill and every merge.
#pragma once

#include <memory>
#include <span>

#include "libsort/records/sorted_record.h"

namespace spillway {

// Shared by all threads. The code of each record that it gives must hold against the one before.
// That is so if it leaves out only repeats, or the end of a group.
class Combiner {
 public:
  // One thread's way through one sorted stream.
  class Pass {
   public:
    virtual ~Pass() = default;
    // Takes records off the front of `records`, which it may change, and returns what has become of
    // them so far. That is valid until the next call, and while the records are.
    virtual std::span<const SortedRecord> combine(std::span<SortedRecord>& records) = 0;
    // What it has held back, once the stream has ended.
    virtual std::span<const SortedRecord> finish() { return {}; }
  };

  virtual ~Combiner() = default;
  [[nodiscard]] virtual std::unique_ptr<Pass> begin() const = 0;

  // Whether a pass takes all that it is given, and returns some of those very records. Then it is
  // also applied to each chunk, before that takes room in the ring.
  [[nodiscard]] virtual bool only_drops() const { return false; }
  // Whether it drops each record that has the bytes of an earlier one. A cache may then do that
  // before keys are built.
  [[nodiscard]] virtual bool drops_copies() const { return false; }
};

}  // namespace spillway
