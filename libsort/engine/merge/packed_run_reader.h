// Gives one thread's slices of a packed run, straight from its blocks.
#pragma once

#include "libsort/engine/merge/slice_blocks.h"

namespace spillway {

class PackedRunReader final : public Source {
 public:
  // Borrows both.
  PackedRunReader(const Run& run, Workspace& workspace, const SourceOptions& options)
      : packing_(*run.schema().packing),
        workspace_(workspace),
        blocks_(run, workspace, options.number) {}

  Extent seek(const Slice& slice) override;
  Batch next() override;
  [[nodiscard]] bool may_have_more() const override {
    return found_by_seek_.size > 0 || blocks_.has_next();
  }

 private:
  Batch next_block();

  const Packing& packing_;
  Workspace& workspace_;
  SliceBlocks blocks_;
  Batch found_by_seek_;
};

}  // namespace spillway
