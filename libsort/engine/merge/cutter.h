// Cuts a merge into slices, from its start to its end.
#pragma once

#include <functional>

#include "libsort/engine/merge/run.h"

namespace spillway {

// Use it from one thread at a time.
class Cutter {
 public:
  // What follows from a cut, besides the slice.
  struct Outcome {
    std::uint64_t most_records = 0;  // Before the end of the slice.
    // For each input that is a run: no later slice needs any block before this place.
    std::vector<Run::Place> passed;
    // Any threads may do these, side by side, to make the next cut quicker. They throw nothing.
    std::vector<std::function<void()>> chores;
  };

  virtual ~Cutter() = default;

  // Fills in the bounds and the parts of the next slice. The last has no upper bound.
  virtual Outcome cut(Slice& slice, Workspace& workspace) = 0;
};

}  // namespace spillway
