// Holds a slice of the last merge as Arrow batches, so that the member which merges it converts it.
#pragma once

#include "libsort/engine/merge_ahead.h"
#include "libsort/formats/arrow/row_format.h"

namespace spillway::detail {

class ArrowSliceBuffer final : public SliceBuffer {
 public:
  using ArrayPointer = std::shared_ptr<const columnar::ArrayData>;

  // Borrows the first two.
  ArrowSliceBuffer(const columnar::RowFormat& format, Context& context,
                   const columnar::BatchLimits& limits)
      : format_(format), context_(context), limits_(limits), builder_(format.make_builder()) {}

  void fill(MergeCursor& cursor, std::size_t most_bytes) override;
  // The slice's next batch, made now if none is left. Null at its end.
  ArrayPointer take(MergeCursor& cursor);

 private:
  void build(MergeCursor& cursor, std::size_t most_bytes);

  const columnar::RowFormat& format_;
  Context& context_;
  const columnar::BatchLimits limits_;
  columnar::ArrayBuilder builder_;
  std::span<const SortedRecord> unread_;
  std::deque<ArrayPointer> batches_;
};

}  // namespace spillway::detail
