// The last merge as slices that are pulled, while other members merge those ahead of the reader.
//
// A SliceMerger is a cursor and a buffer, and holds one slice from when it is claimed until it has
// been read. A slice that overflows its buffer is finished by the reader, straight from the
// merger's cursor, and so is one that nobody has claimed yet. So skewed keys cost no memory, and
// one thread copies nothing.
#pragma once

#include "libsort/engine/context.h"
#include "libsort/engine/merge/sliced_merge.h"

namespace spillway {

// Holds the start of a slice until its turn, in whatever form the reader wants.
class SliceBuffer {
 public:
  virtual ~SliceBuffer() = default;
  // Takes records until it holds about `most_bytes`, or there are no more.
  virtual void fill(MergeCursor& cursor, std::size_t most_bytes) = 0;
};

struct SliceBuffers {
  std::function<std::unique_ptr<SliceBuffer>()> make;
  std::size_t overhead_bytes = 0;  // What a record takes in one, besides its own size.
};

// Member 0 only. Close it or stop the team before it is destroyed.
class MergeAhead {
 public:
  // The reader empties the buffer, and then takes the rest of the slice from the cursor.
  struct SliceMerger {
    SliceMerger(Context& context, SlicedMerge& merge, bool is_alone, const SliceBuffers& buffers);

    Workspace own_workspace;
    MergeCursor cursor;
    std::unique_ptr<SliceBuffer> buffer;
    bool is_ready = false;
  };

  // Borrows the first two, and splits the merge if `memory_bytes` has room for several mergers.
  MergeAhead(Context& context, SlicedMerge& merge, std::size_t memory_bytes,
             const SliceBuffers& buffers);

  // The merger is the reader's until the next call. Null at the end, which frees all memory.
  SliceMerger* next_slice();
  // Waits for the members that are filling mergers, and lets them begin no more.
  void close();

  [[nodiscard]] unsigned threads() const {
    return std::min(sizing_.threads, context_.plan.threads);
  }
  [[nodiscard]] std::size_t memory_bytes() const { return sizing_.memory_bytes; }

 private:
  SliceMerger* claim(Team::Lock& lock);
  void post_fills(const Team::Lock& lock);
  void fill_next();

  Context& context_;
  const MergeSizing sizing_;
  std::deque<SliceMerger> mergers_;
  SliceMerger* current_ = nullptr;
  // A slice that the reader merges for want of a free core is no part of its chain.
  std::optional<ChainMeter::Task> own_slice_;

  // Guarded by the team's lock.
  std::vector<SliceMerger*> free_;
  std::deque<SliceMerger*> ahead_;  // In the order of their slices.
  bool is_claiming_ = false;
  bool is_at_end_ = false;
  std::size_t posted_ = 0;  // Tasks that have not yet tried to claim a slice.
};

}  // namespace spillway
